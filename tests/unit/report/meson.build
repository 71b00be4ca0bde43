tests = [
  'ci_log',
  'console',
  'folder',
  'timings',
]
