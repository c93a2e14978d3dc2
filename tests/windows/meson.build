# Programs that check themselves, since Debian has no Criterion for Windows. Each is linked against
# the DLL and against the static library, and runs under Wine. `./run test-windows` does it all.

add_languages('cpp', native: false)
wine = find_program('./wine')
settings = {'TAMIS_BUILD_ROOT': meson.global_build_root(), 'TAMIS_PREFIX': get_option('prefix')}
options = {'timeout': 300, 'depends': libgc}

headers = declare_dependency(
  compile_args: ['-D_GNU_SOURCE', '-DTEST_BUILD_DIR="@0@"'.format(meson.current_build_dir()),
    '-include', meson.current_source_dir() / 'posix/posix.h'],
  include_directories: ['posix', '../cases', private_include, public_include])
support = declare_dependency(dependencies: headers, link_args: '-pthread',
  include_directories: '../../examples/actors/windows',
  link_with: static_library('posix', 'posix/dlfcn.c', '../../examples/actors/windows/ucontext.c'))

slots = files('modules/slots.c')
# Without Tamis, a DLL uses libgcc's emulated TLS: that of its DLL, or a hidden copy.
module = {'name_prefix': '', 'dependencies': headers}
slots_libgcc = shared_module('slots-libgcc', slots, kwargs: module)
slots_hidden = shared_module('slots-hidden', slots, link_args: '-static', kwargs: module)
slots_tamis = shared_module('slots-tamis', slots, link_with: libtamis.get_shared_lib(), kwargs: module)
calling_back = shared_module('calling-back', 'modules/calling_back.c', kwargs: module)
libgcc_owner = shared_library('libgcc-owner', 'modules/libgcc_owner.c', kwargs: module)
tamis_owner = shared_library('tamis-owner', 'modules/tamis_owner.c',
  link_with: libtamis.get_shared_lib(), kwargs: module)
libgcc_user = shared_module('libgcc-user', 'modules/libgcc_user.c', link_with: tamis_owner,
  kwargs: module)
dynamic_tls = {
  'dll': shared_module('dynamic-tls-tamis', '../cases/modules/dynamic_tls.c',
    link_with: libtamis.get_shared_lib(), c_args: '-DGC_WIN32_PTHREADS', kwargs: module),
  'static': shared_module('dynamic-tls-libgcc', '../cases/modules/dynamic_tls.c',
    c_args: '-DGC_WIN32_PTHREADS', kwargs: module),
}
subdir('torture')

# The behaviour cases that need nothing of Linux.
cases = [
  'boehm/disclaim_sees_unmarked.c', 'boehm/finalizer_chain.c', 'boehm/frame_budget.c',
  'coroutine_stack.c', 'emutls.c', 'huge_sizes.c', 'long_list.c', 'many_roots.c', 'max_heap.c',
  'memory/max_heap_race.c', 'memory/stack_litter.c', 'platforms/inner_stack_pac.c',
  'platforms/longjmp_from_blocking.c', 'read_into_heap.c', 'roots/owner_finalizer_order.c',
  'roots/young_typed_procedure.c', 'thread_plain.c', 'tls_cxx.cpp', 'tls_dlopen.c',
  'tls_key_destructor.c', 'tls_pthread_key.c', 'tls_released_at_exit.c', 'tls_static.c',
]

foreach linkage, tamis : {'dll': tamis_dep, 'static': tamis_static_dep}
  is_dll = linkage == 'dll'
  # The static programs also have copies of winpthreads and libgcc of their own.
  own_copies = is_dll ? [] : ['-static']
  foreach name, program : {
    'destructors': {'sources': 'destructors.cpp'},
    'exit': {'args': calling_back},
    'fibers': {},
    'interface': {'args': is_dll ? libgc : []},
    'keys': {},
    'locks': {'args': calling_back},
    'modules': {'sources': ['modules.c', slots],
      'args': [slots_libgcc, slots_hidden, is_dll ? slots_tamis : []]},
    'registers': {},
    'scattered-writes': {},
    'sharing': {'sources': 'sharing.cpp', 'args': [tamis_owner, libgcc_user],
      'link_with': libgcc_owner, 'link_args': []},
    'starts': {},
    'threads': {'sources': 'threads.cpp', 'flags': '-fopenmp'},
    'write-watch': {'env': {'TAMIS_YOUNG': 'always'}},
  }
    flags = program.get('flags', [])
    test(name + '-' + linkage, wine, env: settings + program.get('env', {}), kwargs: options, args: [
      executable(name + '-' + linkage, program.get('sources', name.underscorify() + '.c'),
        dependencies: [tamis, support], link_with: program.get('link_with', []), cpp_args: flags,
        link_args: [flags, program.get('link_args', own_copies)]),
      program.get('args', []),
    ])
  endforeach

  foreach source : cases
    name = 'case-@0@-@1@'.format(source.split('/')[-1].split('.')[0], linkage)
    test(name, wine, env: settings, kwargs: options, args: [
      executable(name, '../cases' / source, dependencies: [tamis, support],
        c_args: '-DGC_WIN32_PTHREADS', cpp_args: '-DGC_WIN32_PTHREADS', link_args: own_copies),
      source == 'tls_dlopen.c' ? dynamic_tls[linkage] : [],
    ])
  endforeach

  model = executable('model-' + linkage, model_sources, dependencies: [tamis, support])
  foreach name, choices : model_runs
    test(name + '-' + linkage, wine, args: [model, '2'], env: settings + choices, timeout: 300,
      depends: model_modules)
  endforeach

  test('inspect-' + linkage, find_program('inspect.sh'), env: settings, kwargs: options,
    args: executable('inspected-' + linkage, 'inspected.c', slots, dependencies: [tamis, support],
      link_args: '-lntdll'))
endforeach

test('memory', wine, env: settings, kwargs: options,
  args: executable('memory', 'memory.c', dependencies: [tamis_static_dep, support]))
test('moving-keys', wine, env: settings, kwargs: options,
  args: executable('moving-keys', 'moving_keys.c', dependencies: [tamis_static_dep, support],
    link_args: ['-static', '-Wl,--wrap=realloc']))
test('host', wine, env: settings, kwargs: options, args: [
  executable('host', 'host.c', dependencies: support),
  shared_module('guest-dll', 'modules/guest.c', dependencies: [tamis_dep, headers]),
  shared_module('guest-static', 'modules/guest.c', dependencies: [tamis_static_dep, headers]),
])
test('installed', find_program('installed.sh'), env: settings, timeout: 300,
  depends: [libgc, libtamis.get_static_lib()])
foreach name, command : {
  'actors': actors,
  'demo': demo,
  'lisp': [lisp, files('../../examples/lisp/tour.lisp')],
}
  test(name, wine, args: command, env: settings, kwargs: options)
endforeach

benchmark('emutls-speed', wine, env: settings, verbose: true, args: [
  executable('emutls-speed', 'emutls_speed.c', dependencies: support),
  shared_module('counters-tamis', 'modules/counters.c', link_with: libtamis.get_shared_lib()),
  shared_module('counters-libgcc', 'modules/counters.c'),
])
