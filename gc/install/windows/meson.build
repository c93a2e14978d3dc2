# The libraries for Windows, and what is installed with them.

windows_libs = ['-lntdll', '-pthread']
exports = meson.current_source_dir() / 'exports.ld'
export_list = meson.current_build_dir() / 'exports.def'
libtamis = both_libraries('tamis', sources,
  # The small model reaches the library's own variables directly. It imports none.
  c_args: [library_args, '-DGC_WIN32_PTHREADS', '-mcmodel=small'],
  include_directories: [public_include, private_include],
  link_args: [windows_libs, '-Wl,--version-script,' + exports, '-Wl,--output-def,' + export_list],
  link_depends: exports,
  soversion: '0',
  install: true)

tamis_dep = declare_dependency(link_with: libtamis.get_shared_lib(), link_args: '-pthread',
  include_directories: public_include)
tamis_static_dep = declare_dependency(link_with: libtamis.get_static_lib(), link_args: windows_libs,
  include_directories: public_include)
if meson.version().version_compare('>=0.60')
  meson.override_dependency('tamis', tamis_dep, static: false)
  meson.override_dependency('tamis', tamis_static_dep, static: true)
endif

# As on Linux, Boehm's names are in a prefix of their own, where they replace nothing.
boehm_prefix = get_option('libdir') / 'tamis'
libgc = custom_target('libgc', output: 'libgc-1.dll',
  command: [find_program('forward.sh'), export_list, '@OUTPUT@', cc.cmd_array()],
  depends: libtamis.get_shared_lib(),
  install: true, install_dir: boehm_prefix / 'bin')

install_subdir('../../include', install_dir: get_option('includedir') / 'tamis',
  strip_directory: true)
foreach package : [
  ['tamis', 'Tamis', meson.project_version(), get_option('libdir')],
  ['bdw-gc', 'Tamis as bdw-gc', '8.2.12', boehm_prefix / 'lib'],
]
  configure_file(input: 'package.pc.in', output: package[0] + '.pc',
    configuration: {
      'prefix': get_option('prefix'),
      'libdir': '${prefix}' / get_option('libdir'),
      'includedir': '${prefix}' / get_option('includedir'),
      'name': package[1],
      'version': package[2],
    },
    install_dir: package[3] / 'pkgconfig')
endforeach
