uses = ['model', 'formats']
sources = files(
  'rerun.c',
  'scheduler.c',
  'selection.c',
  'selection_hints.c',
  'selection_nearest.c',
  'selection_unmatched.c',
  'units.c',
)
