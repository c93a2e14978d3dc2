heap = executable('heap',
  'attributes.c',
  'inline.c',
  'memory.c',
  'slices.c',
  dependencies: unit_test)
foreach mode, settings : young_modes
  test('heap-young-' + mode, heap, env: settings, kwargs: test_options)
endforeach
