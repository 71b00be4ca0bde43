tests = ['batch']
