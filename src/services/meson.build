uses = ['config', 'lane']
sources = files(
  'command.c',
  'display.c',
  'postgres.c',
  'preset.c',
  'probe.c',
  'redis.c',
  'screenshot.c',
  'service.c',
  'start_plan.c',
)
