uses = ['formats', 'lane', 'project']
sources = files(
  'catalog.c',
  'command.c',
  'frameworks/framework.c',
  'frameworks/mstest.c',
  'frameworks/nunit.c',
  'frameworks/tunit.c',
  'frameworks/xunit.c',
  'host.c',
  'mtp.c',
  'reflection.c',
  'request.c',
  'setup.c',
  'stacks.c',
  'test_names.c',
  'vstest.c',
  'vstest_objects.c',
)
