tests = [
  'retries',
]
