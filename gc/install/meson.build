# The installed headers, man pages and files for other builds, and the prefix that is shaped like Boehm's.

include_dir = get_option('prefix') / get_option('includedir') / 'tamis'
lib_dir = get_option('prefix') / get_option('libdir')
boehm_prefix = lib_dir / 'tamis'

install_subdir('../include', install_dir: include_dir, strip_directory: true)

# A program that calls nothing of ours must still load the library, if that is to supply the
# emulated TLS of the program's other libraries.
foreach package : [['tamis', lib_dir], ['tamis-malloc', lib_dir], ['bdw-gc', boehm_prefix / 'lib']]
  configure_file(input: package[0] + '.pc.in', output: package[0] + '.pc',
    configuration: {
      'prefix': get_option('prefix'),
      'libdir': '${prefix}' / get_option('libdir'),
      'includedir': '${prefix}' / get_option('includedir'),
      'version': meson.project_version(),
      'keep': '-Wl,--push-state,--no-as-needed',
      'end_keep': '-Wl,--pop-state',
    },
    install_dir: package[1] / 'pkgconfig')
endforeach

# The links are relative, so that the installation can be moved. A program linked with -lgc asks
# for the library by its own name, so that is here too.
relative_path = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks', '--relative-to']
up_to_include = run_command(relative_path, boehm_prefix / 'include', include_dir, check: true).stdout().strip()
foreach name : ['gc', 'gc.h', 'gc_cpp.h', 'tamis.h']
  meson.add_install_script('link.sh', up_to_include / name, boehm_prefix / 'include' / name)
endforeach
foreach name, target : {
  'libgc.a': 'libtamis.a',
  'libgc.so': 'libtamis.so.0',
  'libgc.so.1': 'libtamis.so.0',
  'libtamis.so.0': 'libtamis.so.0',
  'libtamis-malloc.a': 'libtamis-malloc.a',
  'libtamis-malloc.so': 'libtamis-malloc.so.0',
  'libtamis-malloc.so.0': 'libtamis-malloc.so.0',
}
  meson.add_install_script('link.sh', '../..' / target, boehm_prefix / 'lib' / name)
endforeach

include_from_libdir = run_command(relative_path, lib_dir, include_dir, check: true).stdout().strip()
foreach name : ['TamisConfig.cmake', 'TamisConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, format: 'cmake@',
    configuration: {'version': meson.project_version(), 'include_from_libdir': include_from_libdir},
    install_dir: lib_dir / 'cmake/Tamis')
endforeach

man_pages = []
if not meson.is_subproject() and find_program('lowdown', required: false).found()
  foreach page : [
    ['tamis-run', '1', 'run a program on the Tamis garbage collector', 'tamis-run.md'],
    ['tamis', '7', 'settings of the Tamis garbage collector', 'settings.md'],
  ]
    man_pages += custom_target(page[0] + '.' + page[1], output: page[0] + '.' + page[1],
      input: '../../docs' / page[3],
      command: [find_program('man.sh'), page[0], page[1], page[2], meson.project_version(), '@INPUT@'],
      capture: true, install: true, install_dir: get_option('mandir') / 'man' + page[1])
  endforeach
endif

libgc_from_bindir = run_command(relative_path, get_option('prefix') / get_option('bindir'),
  boehm_prefix / 'lib', check: true).stdout().strip()
installed_tamis_run = executable('tamis-run', launcher_sources,
  c_args: ['-D_GNU_SOURCE', '-DLIBGC_DIR="@0@"'.format(libgc_from_bindir)],
  dependencies: tamis_static_dep,
  include_directories: [public_include, private_include],
  install: true)
