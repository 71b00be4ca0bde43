uses = []
sources = files(
  'collections.c',
  'connection.c',
  'error.c',
  'excerpt.c',
  'files.c',
  'frames.c',
  'hash.c',
  'interrupt.c',
  'json.c',
  'loop.c',
  'private_files.c',
  'process.c',
  'secrets.c',
  'slow_digest.c',
  'text.c',
)
