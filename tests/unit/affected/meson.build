tests = ['decision', 'environment', 'places', 'record_file', 'tracer']
