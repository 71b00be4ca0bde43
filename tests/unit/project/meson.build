tests = [
  'assembly',
  'build_log',
  'cache',
  'process',
  'records',
  'targets',
]
