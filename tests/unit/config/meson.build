tests = [
  'config',
  'ini_file',
  'placeholders',
  'service',
  'settings',
]
