tests = [
  'crash_report',
  'event_json',
  'filter',
  'metadata',
  'nunit_where',
  'runsettings',
  'tree_filter',
  'xml',
]
