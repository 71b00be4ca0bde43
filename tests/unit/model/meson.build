tests = ['coverage', 'coverlet_json', 'verdict']
