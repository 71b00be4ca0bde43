tests = ['judge', 'tree']
