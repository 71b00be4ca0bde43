sources = files(
  'cancel.c',
  'config_file.c',
  'exec.c',
  'flags.c',
  'known_runs.c',
  'list.c',
  'lock.c',
  'main.c',
  'options.c',
  'run.c',
  'status.c',
  'wait.c',
)
