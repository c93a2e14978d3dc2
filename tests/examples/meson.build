test('examples', executable('examples', 'demo.c', 'guest.c', 'lisp.c', dependencies: unit_test),
  depends: [demo, guest, lisp], kwargs: test_options)
