uses = ['config', 'formats', 'project']
sources = files(
  'code_uses.c',
  'current.c',
  'decision.c',
  'environment.c',
  'file_cache.c',
  'path_uses.c',
  'places.c',
  'record_file.c',
  'records.c',
  'store.c',
  'suite_records.c',
  'tracer.c',
)
