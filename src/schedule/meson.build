uses = ['model', 'formats']
sources = files(
  'selection.c',
  'selection_hints.c',
  'selection_nearest.c',
  'selection_unmatched.c',
)
