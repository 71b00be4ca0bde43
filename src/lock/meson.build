uses = ['lane']
sources = files(
  'lock.c',
  'places.c',
)
