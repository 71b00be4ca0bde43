uses = ['lane']
sources = files(
  'child.c',
  'judge.c',
  'keys.c',
  'link.c',
  'names.c',
  'signals.c',
  'tree.c',
  'watcher.c',
)
