test('headers-compile', find_program('compile.sh'), kwargs: test_options)
