project('tamis', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
arch = host_machine.cpu_family()
libc = cc.get_define('__GLIBC__', prefix: '#include <features.h>') != '' ? 'glibc' : 'musl'

public_include = include_directories('gc/include')
private_include = include_directories('.')
library_args = ['-D_GNU_SOURCE', '-DGC_BUILD', '-DGC_THREADS', '-fexceptions', '-fno-plt']
if libc == 'glibc'
  library_args += '-ftls-model=initial-exec'
endif
library_deps = [dependency('threads'), cc.find_library('dl', required: false)]

# Each folder adds its files to these.
sources = []
library_parts = []
subdir('gc/os')
subdir('gc/heap')
subdir('gc/mark')
subdir('gc/weak')
subdir('gc/cycle')
subdir('gc/inspect')
subdir('gc/api')
subdir('roots')
subdir('emutls')

libtamis = both_libraries('tamis', sources,
  c_args: library_args,
  include_directories: [public_include, private_include],
  dependencies: library_deps,
  link_whole: library_parts,
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  soversion: '0')
