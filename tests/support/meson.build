test('support', executable('support', 'process_test.c', dependencies: unit_test),
  kwargs: test_options)
