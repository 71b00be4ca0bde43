uses = ['model']
sources = files(
  'tree_filter.c',
  'runsettings.c',
  'query_parser.c',
  'query.c',
  'nunit_where.c',
  'names.c',
  'filter.c',
  'xml.c',
)
