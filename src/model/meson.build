uses = ['base']
sources = files(
  'event.c',
  'test.c',
)
