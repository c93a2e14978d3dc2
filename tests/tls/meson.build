descriptors = arch == 'x86_64' ? '-mtls-dialect=gnu2' : '-mtls-dialect=desc'
large = ['-DPADDING=(1 << 20)', '-DALIGNMENT=4096']
# In a program, a block is part of each thread's stack.
roomy = ['-DPADDING=100000', '-DALIGNMENT=4096']

# Name: source, compiler and flags. Each is built as a module, and linked into a program.
holders = {
  # glibc finds room for a small block in static TLS, even in a module that is loaded late.
  'gcc-small-descriptors': ['holder.c', [gcc, descriptors, '-DCOUNT=50']],
  'gcc-large-descriptors': ['holder.c', [gcc, descriptors, roomy]],
  'clang-emulated': ['holder.c', [clang, '-femulated-tls', '-DCOUNT=20']],
  'clang-large-emulated': ['holder.c', [clang, '-femulated-tls', large]],
  'gcc-cxx': ['holder.cpp', [gxx]],
  'clang-cxx': ['holder.cpp', [clangxx]],
  'clang-emulated-cxx': ['holder.cpp', [clangxx, '-femulated-tls']],
}
foreach name, compiler : {'gcc': gcc, 'clang': clang}
  foreach model : ['global-dynamic', 'local-dynamic', 'initial-exec', 'local-exec']
    holders += {name + '-' + model: ['holder.c', [compiler, '-ftls-model=' + model]]}
  endforeach
endforeach

driver = custom_target(input: 'linked.c', output: 'linked.o', depend_files: 'exercise.h',
  command: [gcc, '-c', '-fPIC', as_unlinked])
helpers = []
foreach name, holder : holders
  helpers += custom_target(input: [holder[0], driver], output: name,
    command: [holder[1], '-fPIC', as_program])
  if not name.endswith('local-exec')
    helpers += custom_target(input: holder[0], output: name + '.so', command: [holder[1], as_module])
  endif
endforeach

as_static = ['-static', as_unlinked, libtamis.get_static_lib()]
plugin = shared_library('plugin', 'plugin.c', dependencies: client, name_prefix: '')
helpers += [
  plugin,
  custom_target(input: 'holder.c', output: 'gcc-large.so', command: [gcc, large, as_module]),
  custom_target(input: ['holder.c', driver], output: 'gcc-static', command: [gcc, as_static]),
  custom_target(input: ['holder.c', driver], output: 'clang-static-emulated',
    command: [clang, '-femulated-tls', as_static]),
  custom_target(input: 'openmp.c', output: 'gcc-openmp', command: [gcc, '-fopenmp', as_program]),
  custom_target(input: 'openmp.c', output: 'clang-openmp',
    command: [clang, '-fopenmp=libomp', as_program]),
  executable('loaded', 'loaded.c', dependencies: client),
  executable('growing', 'growing.c', dependencies: client),
  custom_target(input: 'host.c', output: 'host', command: [gcc, as_unlinked, '-ldl']),
  custom_target(input: 'host.c', output: 'host-with-plugin',
    command: [gcc, as_unlinked, '-Wl,--no-as-needed', plugin, '-Wl,-rpath,$ORIGIN', '-ldl']),
]

test('tls', executable('tls', 'matrix.c', 'lifetime.c', dependencies: unit_test),
  depends: helpers, kwargs: test_options)
