uses = ['formats']
sources = files(
)
