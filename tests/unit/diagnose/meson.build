tests = ['search']
