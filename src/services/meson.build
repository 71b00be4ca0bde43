uses = ['config', 'lane']
sources = files(
  'cleanup.c',
  'command.c',
  'database.c',
  'display.c',
  'ledger.c',
  'postgres.c',
  'preset.c',
  'probe.c',
  'redis.c',
  'screenshot.c',
  'service.c',
  'shared_server.c',
  'start_plan.c',
)
