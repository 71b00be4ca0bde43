tests = [
  'cobertura',
  'report_file',
]
