uses = ['run']
sources = files(
  'diagnosis.c',
  'hunt.c',
  'inquiry.c',
  'naming.c',
  'odds.c',
  'record.c',
  'scene.c',
  'search.c',
  'series.c',
  'suspects.c',
  'telling.c',
)
