tests = [
  'config',
  'ini_file',
  'settings',
]
