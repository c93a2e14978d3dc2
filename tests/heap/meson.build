heap = executable('heap',
  'attributes.c',
  'inline.c',
  'memory.c',
  'slices.c',
  dependencies: unit_test)
foreach mode : young_modes
  test('heap-young-' + mode, heap, env: {'TAMIS_YOUNG': mode}, kwargs: test_options)
endforeach
