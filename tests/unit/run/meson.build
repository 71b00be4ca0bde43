tests = ['messages', 'result_matcher', 'timing']
