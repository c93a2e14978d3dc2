roots_helpers = [
  shared_module('data_module', 'data_module.c', dependencies: client, name_prefix: ''),
  shared_module('plain_module', 'plain_module.c', name_prefix: ''),
  shared_module('auditor', 'auditor.c', name_prefix: ''),
  executable('namespace_host', 'namespace_host.c', dependencies: support,
    include_directories: public_include),
  executable('under_tool', 'under_tool.c', dependencies: client),
  custom_target(input: 'under_tool.c', output: 'under_asan',
    command: [gcc, '-fsanitize=address', as_program]),
]

test('roots', executable('roots',
    'blocking.c',
    'control.c',
    'exceptions.cpp',
    'idle.c',
    'loader.c',
    'namespaces.c',
    'process.c',
    'ranges.c',
    'registers_' + arch + '.c',
    'signals.c',
    'stack_bounds.c',
    'stacks.c',
    'threads.c',
    'tools.c',
    dependencies: unit_test),
  depends: roots_helpers, kwargs: test_options)

test('roots-large', executable('roots-large', 'large.c', dependencies: unit_test),
  kwargs: test_options)

test('roots-internal', executable('roots-internal', 'internal_leader.c', 'layout.c', 'peek.c',
    'range_set.c',
    dependencies: internal_test),
  kwargs: test_options)
