tests = [
  'ledger',
]
