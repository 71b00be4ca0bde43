tests = [
  'scheduler',
  'selection',
  'units',
]
