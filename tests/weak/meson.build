weak = executable('weak',
  'disclaim.c',
  'ephemerons.c',
  'finalizers.c',
  'links.c',
  'presettled.c',
  'scarcity.c',
  'toggles.c',
  dependencies: unit_test)
foreach mode : young_modes
  test('weak-young-' + mode, weak, env: {'TAMIS_YOUNG': mode}, kwargs: test_options)
endforeach
