# For the suites that include cycles.h. They count collections and callbacks, which a pause that
# happened to run late would change. tests/concurrent is about those.
young_modes = {
  'off': ['TAMIS_YOUNG=off', 'GC_PAUSE_TIME_TARGET=none'],
  'always': ['TAMIS_YOUNG=always', 'GC_PAUSE_TIME_TARGET=none'],
}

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
foreach mode, settings : young_modes
  test('api-young-' + mode, api, env: settings, depends: api_helpers,
    kwargs: test_options)
endforeach
