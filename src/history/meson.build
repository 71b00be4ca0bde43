uses = ['model']
sources = files(
)
