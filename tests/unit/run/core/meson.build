tests = ['batch', 'ownership', 'withdrawal']
