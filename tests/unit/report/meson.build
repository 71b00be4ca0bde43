tests = [
  'console',
  'results',
]
