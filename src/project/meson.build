uses = ['model', 'formats']
sources = files(
  'assembly.c',
  'build_log.c',
  'cache.c',
  'deps.c',
  'dotnet.c',
  'fingerprint.c',
  'hook.c',
  'msbuild.c',
  'paths.c',
  'progress.c',
  'project.c',
  'properties.c',
  'records.c',
  'sdk.c',
  'targets.c',
  'workspace.c',
)
