test('pool', executable('pool', 'blocks.c', 'roots.c', dependencies: unit_test),
  kwargs: test_options)
