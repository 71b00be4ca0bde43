tests = [
  'metadata',
]
