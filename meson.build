project('lanes', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.63',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized'])

add_project_arguments(
  '-D_GNU_SOURCE', '-DLANES_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c')
if get_option('b_sanitize') != 'none'
  # Otherwise undefined behaviour is printed and the test still passes.
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

system = declare_dependency(
  include_directories: 'src',
  dependencies: [
    dependency('glib-2.0', version: '>=2.72', include_type: 'system'),
    dependency('jansson'),
    dependency('expat'),
    dependency('sqlite3'),
    dependency('inih'),
    dependency('libxxhash'),
    dependency('libargon2'),
    dependency('hiredis', include_type: 'system'),
    dependency('libpng', include_type: 'system'),
    meson.get_compiler('c').find_library('m'),
  ])

# Makes a file a part of the executable.
embed = generator(find_program('python3'), output: '@PLAINNAME@.c',
  arguments: [meson.project_source_root() / 'scripts/embed.py', '@INPUT@', '@OUTPUT@'])

subdir('src/profiler')

# Each folder sets `sources`, and `uses` to the folders that it calls. Lowest layer first.
modules = {}
foreach name : ['base', 'model', 'formats', 'config', 'schedule', 'project', 'lane', 'drivers',
                'history', 'report', 'lock', 'services', 'import', 'merge', 'queue', 'affected',
                'watch', 'run/core', 'run', 'diagnose']
  subdir('src' / name)
  needs = [system]
  foreach used : uses
    needs += modules[used]
  endforeach
  library = static_library(name.underscorify(), sources, dependencies: needs)
  modules += {name: declare_dependency(link_with: library, dependencies: needs)}
endforeach

subdir('src/cli')
link_args = get_option('prefer_static') ? ['-static'] : []
# The tests start it thousands of times, and loading the sanitizers is a third of a short run.
if get_option('b_sanitize') != 'none' and meson.get_compiler('c').get_id() == 'gcc'
  link_args += ['-no-pie', '-static-libasan', '-static-libubsan']
endif
lanes = executable('lanes', sources, dependencies: [modules['diagnose'], modules['merge']],
  install: true, link_args: link_args)
subdir('packaging')

executable('makespan', 'bench/makespan.c', dependencies: [modules['schedule'], modules['import']],
  build_by_default: false)

subdir('tests/unit')
subdir('tests/fuzz')
