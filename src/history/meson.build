uses = ['model']
sources = files(
  'chronicle.c',
  'history.c',
  'lessons.c',
  'store.c',
  'trends.c',
)
