tests = [
  'ci',
  'config',
  'ini_file',
  'placeholders',
  'service',
  'settings',
]
