tests = [
  'selection',
]
