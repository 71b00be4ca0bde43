uses = ['base']
sources = files(
  'event.c',
  'flaky.c',
  'rules.c',
  'script.c',
  'test.c',
  'trial.c',
  'unit.c',
)
