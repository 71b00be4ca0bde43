uses = ['base']
sources = files(
  'event.c',
  'rules.c',
  'test.c',
  'unit.c',
)
