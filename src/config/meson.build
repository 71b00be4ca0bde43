uses = ['model', 'formats']
sources = files(
  'ci.c',
  'collect.c',
  'config.c',
  'connection_string.c',
  'entries.c',
  'ini_file.c',
  'inputs.c',
  'loggers.c',
  'placeholders.c',
  'service.c',
  'settings.c',
  'sharing_advice.c',
  'sharing_rules.c',
  'values.c',
)
