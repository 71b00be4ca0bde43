uses = ['base']
sources = files(
  'event.c',
  'flaky.c',
  'rules.c',
  'test.c',
  'unit.c',
)
