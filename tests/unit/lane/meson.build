tests = ['address', 'pids', 'versions']
