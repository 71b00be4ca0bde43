# It is loaded into the tests' processes, whatever their C library, and never with sanitizers.
plain = ['-fno-sanitize=all', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS']
if host_machine.cpu_family() == 'aarch64'
  plain += '-mno-outline-atomics'
endif
profiler = shared_module('lanes.profiler', 'profiler.c', name_prefix: '',
  include_directories: '..', c_args: plain, link_args: ['-fno-sanitize=all', '-nostdlib', '-s'])
