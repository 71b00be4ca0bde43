sources = files(
  'config_file.c',
  'flags.c',
  'list.c',
  'main.c',
  'options.c',
  'run.c',
)
