libm = cc.find_library('m')
emulated = [clang, '-femulated-tls', '-fPIC']

benchmark('access', executable('access', 'access.c', c_args: test_defines,
    dependencies: [library_deps, libm]),
  args: [
    custom_target(input: 'variables.c', output: 'on-tamis.so', build_by_default: true,
      command: [emulated, as_module]),
    custom_target(input: 'variables.c', output: 'on-libgcc.so', build_by_default: true,
      command: [emulated, '-shared', as_unlinked]),
  ],
  suite: 'tls', kwargs: test_options)

benchmark('scan', executable('scan', 'scan.c',
    custom_target(input: 'variables.c', output: 'variables.o',
      command: [emulated, '-c', as_unlinked]),
    dependencies: [client, libm]),
  suite: 'tls', kwargs: test_options)
