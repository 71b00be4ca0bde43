uses = ['formats', 'lane', 'project']
sources = files(
)
