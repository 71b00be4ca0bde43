uses = ['lane']
sources = files(
  'lock.c',
  'tickets.c',
)
