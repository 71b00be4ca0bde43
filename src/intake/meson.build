uses = ['report']
sources = files(
  'attempts.c',
  'audit.c',
  'junit_reader.c',
  'measure.c',
  'merge.c',
  'reading.c',
  'search.c',
  'source.c',
  'trx_definitions.c',
  'trx_reader.c',
  'xml_report.c',
  'xml_stream.c',
)
