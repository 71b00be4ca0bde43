tests = [
  'rerun',
  'scheduler',
  'selection',
  'shards',
  'units',
]
