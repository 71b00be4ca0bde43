uses = ['model', 'formats']
sources = files(
  'config.c',
  'entries.c',
  'ini_file.c',
  'placeholders.c',
  'service.c',
  'settings.c',
)
