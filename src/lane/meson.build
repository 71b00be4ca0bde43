uses = ['base']
sources = files(
  'agent.c',
  'channel.c',
  'child.c',
  'cores.c',
  'descendants.c',
  'filesystem.c',
  'keeper.c',
  'lane.c',
  'load.c',
  'network.c',
  'peers.c',
  'proc_file.c',
  'spec.c',
  'warden.c',
  'watch.c',
)
