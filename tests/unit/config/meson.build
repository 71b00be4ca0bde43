tests = [
  'ci',
  'config',
  'ini_file',
  'inputs',
  'placeholders',
  'service',
  'settings',
  'sharing',
  'values',
]
