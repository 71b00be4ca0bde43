uses = []
sources = files(
  'connection.c',
  'error.c',
  'excerpt.c',
  'files.c',
  'frames.c',
  'hash.c',
  'interrupt.c',
  'json.c',
  'process.c',
  'text.c',
)
