uses = ['model']
sources = files(
  'history.c',
  'lessons.c',
  'store.c',
)
