tests = [
  'history',
]
