tests = [
  'console',
  'results',
  'timings',
]
