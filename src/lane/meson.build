uses = ['base']
sources = files(
)
