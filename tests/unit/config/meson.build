tests = [
  'ci',
  'config',
  'connection_string',
  'ini_file',
  'inputs',
  'placeholders',
  'service',
  'settings',
  'sharing',
  'values',
]
