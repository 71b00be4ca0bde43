uses = ['model', 'formats']
sources = files(
  'ci.c',
  'config.c',
  'entries.c',
  'ini_file.c',
  'placeholders.c',
  'service.c',
  'settings.c',
)
