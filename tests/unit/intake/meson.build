tests = [
  'source',
]
