uses = []
sources = files(
  'error.c',
  'files.c',
  'json.c',
  'text.c',
)
