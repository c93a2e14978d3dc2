# Each topic has a folder. In its meson.build, a Criterion suite is
#
#   test('topic', executable('topic', 'a.c', 'b.c', dependencies: unit_test),
#     depends: [helpers...], kwargs: test_options)
#
# with `internal_test` in place of `unit_test` to call tam_* functions, and `soak_options` in place
# of `test_options` for a long test. The helpers, which a test finds as BUILT("topic/name"), are
#
#   executable('name', 'name.c', dependencies: client)            # or static_client
#   shared_module('name', 'name.c', dependencies: client, name_prefix: '')
#   custom_target(input: 'name.c', output: 'name.so', command: [clang, '-femulated-tls', as_module])
#   custom_target(input: 'name.c', output: 'name', command: [clang, '-fopenmp', as_program])

add_languages('cpp', native: false)
gcc = find_program('gcc')
gxx = find_program('g++')
clang = find_program('clang')
clangxx = find_program('clang++')

test_options = {'timeout': 300}
soak_options = {'timeout': 0, 'suite': 'soak', 'is_parallel': false, 'verbose': true}
add_test_setup('default', exclude_suites: 'soak', is_default: true)
add_test_setup('soak')

test_defines = [
  '-D_GNU_SOURCE',
  '-DTEST_BUILD_DIR="@0@"'.format(meson.current_build_dir()),
  '-DTEST_SOURCE_DIR="@0@"'.format(meson.current_source_dir()),
  '-DTEST_LIBGC_DIR="@0@"'.format(libgc_dir),
]
support_sources = ['support/process.c']
if not cc.has_function('_Fork')
  support_sources += 'support/old_glibc.c'
  test_defines += '-include' + meson.current_source_dir() / 'support/old_glibc.h'
endif
support = declare_dependency(
  compile_args: test_defines,
  dependencies: [library_deps, cc.find_library('rt')],
  include_directories: private_include,
  link_with: static_library('support', support_sources,
    c_args: test_defines, include_directories: [public_include, private_include]))

client = declare_dependency(dependencies: [tamis_dep, support])
static_client = declare_dependency(dependencies: [tamis_static_dep, support])
unit_test = declare_dependency(dependencies: [client, criterion])
internal_test = declare_dependency(dependencies: [static_client, criterion])

# The rest of a command line after a compiler and its flags. The first leaves Tamis unlinked.
as_unlinked = [
  '-O2', '-g', '-Wall', '-Wextra', '-pthread', '-D_GNU_SOURCE',
  get_option('werror') ? ['-Werror'] : [],
  '-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'gc/include',
  '@INPUT@', '-o', '@OUTPUT@',
]
as_program = [as_unlinked, libtamis.get_shared_lib(), '-Wl,-rpath,' + meson.project_build_root(), '-ldl']
as_module = ['-shared', '-fPIC', as_program]

# Runs its arguments as a command, on a temporary installation.
installed = find_program('support/installed')
installed_options = test_options + {
  'depends': [libtamis.get_shared_lib(), libtamis.get_static_lib(), installed_tamis_run,
    libtamis_malloc.get_shared_lib(), libtamis_malloc.get_static_lib()] + cxx_libraries + man_pages,
  'env': {
    'TAMIS_BUILD_ROOT': meson.global_build_root(),
    'TAMIS_BINDIR': get_option('prefix') / get_option('bindir'),
    'TAMIS_INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    'TAMIS_LIBDIR': get_option('prefix') / get_option('libdir'),
  },
}

subdir('support')
subdir('roots')
subdir('coroutines')
subdir('bench/scaling')
subdir('headers')
subdir('packaging')
subdir('cases')
subdir('pool')
subdir('malloc')
subdir('emutls')
subdir('tls')
subdir('examples')
subdir('bench/tls')
subdir('api')
subdir('weak')
subdir('heap')
subdir('core')
subdir('inspect')
subdir('torture')
subdir('concurrent')
subdir('sandbox')
subdir('platforms')
