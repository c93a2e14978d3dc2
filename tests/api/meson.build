# For the suites that include cycles.h.
young_modes = ['off', 'always']

api_helpers = [
  # Static, as the loader ignores a set-id program's $ORIGIN.
  executable('probe', 'probe.c', dependencies: static_client),
  executable('throwing', 'throwing.cpp', dependencies: client),
]
api = executable('api',
  'allocate.c',
  'checks.c',
  'control.c',
  'debug.c',
  'displacements.c',
  'exhaustion.c',
  'kinds.c',
  'lists.c',
  'misuse.c',
  'next_interface.c',
  'pushing.c',
  'settings.c',
  'statistics.c',
  'tags.c',
  'typed.c',
  dependencies: unit_test)
foreach mode : young_modes
  test('api-young-' + mode, api, env: {'TAMIS_YOUNG': mode}, depends: api_helpers,
    kwargs: test_options)
endforeach
