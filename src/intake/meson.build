uses = ['report']
sources = files(
  'attempts.c',
  'audit.c',
  'cobertura_reader.c',
  'coverlet_branches.c',
  'junit_reader.c',
  'measure.c',
  'merge.c',
  'merge_coverage.c',
  'reading.c',
  'search.c',
  'source.c',
  'trx_definitions.c',
  'trx_reader.c',
  'xml_report.c',
  'xml_stream.c',
)
