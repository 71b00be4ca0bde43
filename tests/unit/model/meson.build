tests = ['coverage']
