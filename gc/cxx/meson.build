# Boehm's two C++ libraries. Their names are his, so they are installed only in the prefix that is
# shaped like his.
cxx_libraries = []
if add_languages('cpp', required: false, native: false)
  foreach name, parts : {'gccpp': ['bad_alloc.cpp', 'new.cpp'], 'gctba': ['bad_alloc.cpp']}
    built = both_libraries(name, parts,
      dependencies: tamis_dep,
      override_options: 'cpp_std=c++17',
      link_args: ['-Wl,--no-as-needed', '-lc'], # Distributions expect every library to name it.
      soversion: '1',
      install: true,
      install_dir: get_option('libdir') / 'tamis/lib',
      install_rpath: '$ORIGIN')
    cxx_libraries += [built.get_shared_lib(), built.get_static_lib()]
  endforeach
else
  warning('libgccpp and libgctba are left out, since there is no C++ compiler.')
endif
