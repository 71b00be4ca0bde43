tests = [
  'crash_report',
  'durations',
  'event_json',
  'filter',
  'metadata',
  'nunit_where',
  'runsettings',
  'step_log',
  'tree_filter',
  'xml',
]
