tests = ['ledger', 'timing']
