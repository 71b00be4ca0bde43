tests = [
  'rerun',
  'scheduler',
  'selection',
  'units',
]
