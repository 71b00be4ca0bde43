tests = [
  'test_names',
  'vstest_keys',
  'vstest_objects',
]
