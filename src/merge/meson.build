uses = ['import', 'report']
sources = files(
  'completeness.c',
  'coverage.c',
  'merge.c',
  'retries.c',
  'stand_ins.c',
)
