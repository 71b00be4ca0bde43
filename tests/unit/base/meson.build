tests = [
  'files',
  'json',
  'text',
]
