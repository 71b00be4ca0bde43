# Each folder lists its `tests`; NAME is built from NAME.c against the module of that folder.
foreach module : ['base', 'model', 'formats', 'config', 'schedule', 'project', 'drivers',
                  'lane', 'history', 'report', 'lock', 'import', 'merge', 'queue', 'services',
                  'affected', 'watch', 'run/core', 'run', 'diagnose']
  subdir(module)
  foreach name : tests
    program = executable(module.underscorify() + '-' + name, module / name + '.c',
      dependencies: modules[module], build_by_default: false)
    test(module + '/' + name, program, protocol: 'tap', timeout: 120,
      env: {'G_TEST_SRCDIR': meson.project_source_root() / 'tests',
            'SAMPLE_ASSEMBLY': meson.project_build_root() / 'src/drivers/lanes.merger.dll',
            'GITHUB_ACTIONS': '', 'TF_BUILD': ''})
  endforeach
endforeach
