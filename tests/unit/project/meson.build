tests = [
  'assembly',
  'build_log',
  'cache',
  'process',
  'properties',
  'records',
  'targets',
]
