weak = executable('weak',
  'disclaim.c',
  'ephemerons.c',
  'finalizers.c',
  'links.c',
  'presettled.c',
  'scarcity.c',
  'toggles.c',
  dependencies: unit_test)
foreach mode, settings : young_modes
  test('weak-young-' + mode, weak, env: settings, kwargs: test_options)
endforeach
