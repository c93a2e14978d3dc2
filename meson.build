project('tamis', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.56',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
system = host_machine.system()
arch = host_machine.cpu_family()
if system == 'windows'
  libc = 'mingw'
else
  libc = cc.get_define('__GLIBC__', prefix: '#include <features.h>') != '' ? 'glibc' : 'musl'
endif

add_project_arguments('-DTAM_ASSERTIONS=@0@'.format(get_option('assertions').to_int()), language: 'c')

public_include = include_directories('gc/include')
private_include = include_directories('.')
library_args = ['-D_GNU_SOURCE', '-DGC_BUILD', '-DGC_THREADS', '-fexceptions', '-fno-plt',
  '-fno-semantic-interposition']
# Loading two neighbouring counters as one vector stalls if one of them has just been stored.
library_args += '-fno-tree-slp-vectorize'
if libc == 'glibc'
  library_args += '-ftls-model=initial-exec'
elif libc == 'musl'
  # musl cannot dlopen initial-exec TLS.
  library_args += cc.get_supported_arguments('-mtls-dialect=gnu2')
endif
library_deps = [dependency('threads'), cc.find_library('dl', required: false)]

# Each folder adds its files to these.
sources = []
library_parts = []
subdir('gc/os')
subdir('gc/heap')
subdir('gc/mark')
subdir('gc/weak')
subdir('gc/policy')
subdir('gc/cycle')
subdir('gc/alloc')
subdir('gc/process')
subdir('gc/inspect')
subdir('gc/api')
if system == 'linux'
  subdir('gc/malloc')
endif
subdir('roots')
subdir('emutls')

if system == 'windows'
  subdir('gc/install/windows')
  if not meson.is_subproject()
    subdir('examples')
  endif
  if get_option('tests').enabled()
    subdir('tests/windows')
  endif
  subdir_done()
endif

# No -Bsymbolic: a program may hold its own copy of an exported variable, which must be the one used.
# Only GNU ld reads all of exports.ld.
exports = meson.current_source_dir() / 'gc/exports.ld'
libtamis = both_libraries('tamis', sources,
  c_args: library_args,
  include_directories: [public_include, private_include],
  dependencies: library_deps,
  link_whole: library_parts,
  link_args: ['-fuse-ld=bfd', '-Wl,' + exports, '-Wl,-z,now', '-Wl,-z,nodelete'],
  link_depends: exports,
  gnu_symbol_visibility: 'hidden',
  soversion: '0',
  install: true)

tamis_dep = declare_dependency(
  link_with: libtamis.get_shared_lib(),
  include_directories: public_include,
  dependencies: library_deps)
tamis_static_dep = declare_dependency(
  link_with: libtamis.get_static_lib(),
  include_directories: public_include,
  dependencies: library_deps)
if meson.version().version_compare('>=0.60')
  meson.override_dependency('tamis', tamis_dep, static: false)
  meson.override_dependency('tamis', tamis_static_dep, static: true)
else
  meson.override_dependency('tamis', tamis_dep)
endif

if system == 'linux'
  # Without builtins, or the compiler would turn parts of calloc into calls to itself. Its thread-local
  # variable is quick to reach even on musl, as it is never loaded late.
  libtamis_malloc = both_libraries('tamis-malloc', malloc_entry_sources,
    c_args: library_args + ['-ftls-model=initial-exec', '-fno-builtin-malloc', '-fno-builtin-calloc',
      '-fno-builtin-realloc', '-fno-builtin-free'],
    include_directories: [public_include, private_include],
    dependencies: tamis_dep,
    link_args: ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
    install_rpath: '$ORIGIN',
    soversion: '0',
    install: true)
  tamis_malloc_dep = declare_dependency(
    link_args: '-Wl,--undefined=malloc,--no-as-needed',
    link_with: libtamis_malloc.get_shared_lib(),
    dependencies: tamis_dep)
  meson.override_dependency('tamis-malloc', tamis_malloc_dep)
  subdir('gc/cxx')
endif

# With this folder in LD_LIBRARY_PATH, a program built for Boehm runs on the uninstalled library.
libgc_dir = meson.current_build_dir() / 'libgc'
run_command('mkdir', '-p', libgc_dir, check: true)
run_command('ln', '-sf', '../libtamis.so.0', libgc_dir / 'libgc.so.1', check: true)
run_command('ln', '-sf', '../libtamis-malloc.so.0', '../libtamis.so.0', libgc_dir, check: true)
launcher_sources = files('gc/run/main.c', 'gc/run/snapshot.c', 'gc/run/usage_check.c')
tamis_run = executable('tamis-run', launcher_sources,
  c_args: ['-D_GNU_SOURCE', '-DLIBGC_DIR="libgc"'],
  dependencies: tamis_static_dep,
  include_directories: [public_include, private_include])

subdir('gc/install')
if not meson.is_subproject() and meson.can_run_host_binaries()
  subdir('examples')
endif

if meson.version().version_compare('>=0.62')
  criterion = dependency('criterion',
    required: get_option('tests').disable_auto_if(meson.is_subproject()))
  if criterion.found()
    subdir('tests')
  endif
elif get_option('tests').enabled()
  error('The tests need Meson 0.62 or later. The library does not.')
endif
