uses = ['model']
sources = files(
  'xml.c',
)
