tests = [
  'ci_log',
  'console',
  'results',
  'timings',
]
