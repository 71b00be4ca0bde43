uses = ['model']
sources = files(
  'connection.c',
  'queue.c',
  'url.c',
)
sources += embed.process(meson.current_source_dir() / 'queue.lua')
