uses = ['formats']
sources = files(
  'console.c',
  'digest.c',
  'event_log.c',
  'junit.c',
  'live.c',
  'markup.c',
  'outlet.c',
  'page.c',
  'reports.c',
  'results.c',
  'spool.c',
  'story.c',
  'summary.c',
  'trx.c',
)
