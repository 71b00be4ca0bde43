tests = [
  'cobertura',
  'source',
]
