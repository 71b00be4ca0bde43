uses = ['run']
sources = files(
  'bisect.c',
  'contention.c',
  'diagnosis.c',
  'find_suspects.c',
  'output.c',
  'past_run.c',
  'search.c',
  'statistics.c',
  'suspects.c',
  'test_lookup.c',
  'trial_log.c',
  'why.c',
)
