tests = ['address']
