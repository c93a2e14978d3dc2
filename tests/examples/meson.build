test('examples', executable('examples', 'demo.c', 'lisp.c', dependencies: unit_test),
  depends: [demo, lisp], kwargs: test_options)
