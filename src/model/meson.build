uses = ['base']
sources = files(
  'coverage.c',
  'coverage_tools.c',
  'coverlet_json.c',
  'event.c',
  'flaky.c',
  'footprint.c',
  'replay.c',
  'request.c',
  'rules.c',
  'test.c',
  'trial.c',
  'unit.c',
  'verdict.c',
)
