uses = ['model', 'formats']
sources = files(
)
