tests = [
  'admission',
  'rerun',
  'scheduler',
  'selection',
  'shards',
  'units',
]
