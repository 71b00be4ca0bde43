uses = ['model']
sources = files(
  'batch.c',
  'batch_spec.c',
  'batch_timing.c',
  'checklist.c',
  'pending_requests.c',
  'recovery.c',
  'request_state.c',
  'result_matcher.c',
  'stop.c',
  'suite_progress.c',
)
