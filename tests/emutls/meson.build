emulated = [clang, '-femulated-tls']
helpers = [
  custom_target(input: '../tls/holder.c', output: 'small.so',
    command: [emulated, '-DCOUNT=20', as_module]),
  custom_target(input: '../tls/holder.c', output: 'large.so',
    command: [emulated, '-DPADDING=50000', as_module]),
]

tamis_library = [libtamis.get_shared_lib(), '-Wl,-rpath,' + meson.project_build_root()]
users = {}
foreach runtime, flags : {
  'tamis': tamis_library,
  'libgcc': [],
  'static-libgcc': ['-static-libgcc'],
  'compiler-rt': ['--rtlib=compiler-rt'],
}
  name = 'on-' + runtime + '.so'
  users += {runtime: custom_target(input: 'user.c', output: name,
    command: [emulated, '-shared', '-fPIC', '-Wl,-soname,' + name, as_unlinked, flags])}
endforeach

keep = '-Wl,--no-as-needed'
exported = []
foreach name : ['GC_malloc', 'GC_gcollect', 'GC_general_register_disappearing_link',
    'tamis_pool_used_bytes']
  exported += '-Wl,-u,@0@,--export-dynamic-symbol=@0@'.format(name)
endforeach
foreach name, libraries : {
  'program-links-tamis': [keep, users['libgcc'], tamis_library],
  'library-links-tamis': [keep, '-lgcc_s', users['tamis']],
  'libgcc-first': [keep, '-lgcc_s', users['libgcc'], tamis_library],
  'without-tamis': [users['libgcc']],
  'ahead-of-compiler-rt': [keep, tamis_library, users['compiler-rt']],
  'behind-compiler-rt': [keep, users['compiler-rt'], tamis_library],
  'hidden-libgcc': [keep, tamis_library, users['static-libgcc']],
  'archive': [exported, users['libgcc'], libtamis.get_static_lib()],
}
  helpers += custom_target(input: 'winner.c', output: name,
    command: [gcc, as_unlinked, libraries, '-Wl,-rpath,$ORIGIN', '-ldl'])
endforeach

d_object = custom_target(input: 'languages.d', output: 'languages-d.o',
  command: [find_program('ldc2'), '-betterC', '-O', '-emulated-tls', '-relocation-model=pic', '-c',
    '@INPUT@', '-of=@OUTPUT@'])
helpers += custom_target(input: 'languages.c', output: 'languages', command: [
  emulated, as_program, '-Wl,-rpath,$ORIGIN',
  custom_target(input: 'languages.cpp', output: 'in-cxx.so',
    command: [clangxx, '-femulated-tls', '-Wl,-soname,in-cxx.so', as_module]),
  custom_target(input: d_object, output: 'in-d.so', command: [gcc, '-Wl,-soname,in-d.so', as_module]),
])

objects = []
foreach name : ['values', 'lifetime']
  objects += custom_target(input: name + '.c', output: name + '.o',
    command: [emulated, '-c', '-fPIC', test_defines, as_unlinked])
endforeach
test('emutls', executable('emutls', 'linking.c', objects, dependencies: unit_test),
  depends: helpers, kwargs: test_options)

# Modules with a runtime of their own, hidden and stripped.
hidden = {
  'libgcc': ['-static-libgcc'],
  'compiler-rt': ['--rtlib=compiler-rt', '-Wl,--exclude-libs,ALL'],
}
foreign_modules = []
foreach runtime, flags : hidden
  foreign_modules += custom_target(input: 'foreign_module.c', output: 'hides-' + runtime + '.so',
    command: [emulated, '-shared', '-fPIC', '-s', as_unlinked, flags])
endforeach
foreach allocator, flags : {'libc-malloc': [], 'own-malloc': ['-DOWN_MALLOC']}
  test('emutls-foreign-' + allocator,
    executable('foreign-' + allocator, 'foreign.c', c_args: flags, dependencies: client,
      export_dynamic: true),
    args: foreign_modules, env: ['TAMIS_VERIFY=1'], kwargs: test_options)
endforeach

test('emutls-describe', executable('describe', 'describe.c', dependencies: internal_test),
  kwargs: test_options)
