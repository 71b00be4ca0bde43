uses = ['model']
sources = files(
  'history.c',
  'measurements.c',
  'store.c',
  'trends.c',
  'writer.c',
)
