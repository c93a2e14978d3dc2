coroutine_tests = files('actors.c', 'jumps.c', 'pacing.c', 'past_switch.c',
  'settled.c', 'stacks.c')
if arch == 'x86_64'
  coroutine_tests += files('stepping_x86_64.c')
endif

test('coroutines', executable('coroutines', coroutine_tests,
    dependencies: unit_test),
  depends: actors, kwargs: test_options)
