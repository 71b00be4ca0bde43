tests = [
  'assembly',
  'build_log',
  'cache',
  'fingerprint',
  'process',
  'properties',
  'records',
  'targets',
]
