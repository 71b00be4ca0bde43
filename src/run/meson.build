uses = ['config', 'schedule', 'project', 'drivers', 'history', 'report']
sources = files(
)
