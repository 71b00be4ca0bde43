uses = ['report']
sources = files(
  'cobertura_reader.c',
  'coverlet_branches.c',
  'durations.c',
  'find_reports.c',
  'junit_reader.c',
  'read.c',
  'report_file.c',
  'trx_definitions.c',
  'trx_reader.c',
  'xml_report.c',
  'xml_stream.c',
)
