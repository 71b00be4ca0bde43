tests = ['contention', 'search', 'test_lookup']
