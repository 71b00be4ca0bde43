tests = [
  'test_names',
  'vstest_objects',
]
