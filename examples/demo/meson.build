if system == 'windows'
  demo = executable('demo', 'main.c', 'slots.c', 'windows/native_slots.c',
    c_args: '-DSLOTS_FUNCTION=emulated_slots', dependencies: tamis_dep)
  subdir_done()
endif

# GCC has no switch for emulated TLS, so one object comes from clang.
demo_clang = find_program('clang', required: get_option('tests').enabled())
if demo_clang.found()
  emulated_slots = custom_target('emulated_slots', input: 'slots.c', output: 'emulated_slots.o',
    depend_files: 'slots.h',
    command: [demo_clang, '-femulated-tls', '-DSLOTS_FUNCTION=emulated_slots', '-O2', '-fPIC',
      '-c', '@INPUT@', '-o', '@OUTPUT@'])
  demo = executable('demo', 'main.c', 'slots.c', emulated_slots, dependencies: tamis_dep)
endif
