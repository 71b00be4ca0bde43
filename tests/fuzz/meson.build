# NAME.c is fuzzed against its module. Without libFuzzer it is still compiled, so that it is linted.
foreach name, module : {'filter': 'schedule', 'metadata': 'formats', 'wire': 'base'}
  build_target('fuzz-' + name, name + '.c',
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    dependencies: modules[module], link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
