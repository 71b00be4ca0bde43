uses = ['formats']
sources = files(
  'console.c',
  'digest.c',
  'event_log.c',
  'journal.c',
  'junit.c',
  'live.c',
  'markup.c',
  'outlet.c',
  'page.c',
  'registry.c',
  'reports.c',
  'results.c',
  'spool.c',
  'story.c',
  'summary.c',
  'trx.c',
)
