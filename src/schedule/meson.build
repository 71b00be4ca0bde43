uses = ['model', 'formats']
sources = files(
  'admission.c',
  'backlog.c',
  'batching.c',
  'costs.c',
  'partition.c',
  'ranking.c',
  'rerun.c',
  'scheduler.c',
  'selection.c',
  'selection_hints.c',
  'selection_nearest.c',
  'selection_unmatched.c',
  'shards.c',
  'shuffle.c',
  'slices.c',
  'units.c',
)
