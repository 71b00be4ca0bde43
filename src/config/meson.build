uses = ['model', 'formats']
sources = files(
  'config.c',
  'ini_file.c',
  'settings.c',
)
