uses = ['model']
sources = files(
  'batch.c',
  'batch_spec.c',
  'batch_timing.c',
  'checklist.c',
  'claim_policy.c',
  'ownership.c',
  'pending_requests.c',
  'recovery.c',
  'repeats.c',
  'request_state.c',
  'result_matcher.c',
  'stop.c',
  'suite_progress.c',
  'unit_trail.c',
)
