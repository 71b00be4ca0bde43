uses = ['config', 'lane']
sources = files(
  'command.c',
  'display.c',
  'postgres.c',
  'probe.c',
  'recipe.c',
  'redis.c',
  'screenshot.c',
  'service.c',
)
