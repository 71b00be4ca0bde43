tests = [
  'url',
]
