uses = []
sources = files(
  'connection.c',
  'error.c',
  'excerpt.c',
  'files.c',
  'frames.c',
  'interrupt.c',
  'json.c',
  'process.c',
  'text.c',
)
