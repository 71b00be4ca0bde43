uses = ['base']
sources = files(
  'coverage.c',
  'event.c',
  'flaky.c',
  'rules.c',
  'script.c',
  'test.c',
  'trial.c',
  'unit.c',
)
