tests = ['address', 'pids', 'port_list', 'versions']
