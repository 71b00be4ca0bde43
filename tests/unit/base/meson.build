tests = [
  'connection',
  'excerpt',
  'files',
  'frames',
  'json',
  'text',
]
