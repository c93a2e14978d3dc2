test('headers-compile', find_program('compile.sh'), kwargs: test_options)

test('exports', find_program('exports.sh'),
  args: [libtamis.get_shared_lib(), libtamis.get_static_lib()], kwargs: test_options)

test('headers',
  executable('headers', 'cxx.cpp', 'leak_detector.c', 'macros.c', dependencies: unit_test,
    override_options: 'cpp_std=gnu++17'),
  depends: executable('leaky', 'leaky.c', dependencies: client), kwargs: test_options)
test('headers-debug',
  executable('headers-debug', 'cxx.cpp', 'macros.c', dependencies: unit_test,
    c_args: '-DGC_DEBUG', cpp_args: '-DGC_DEBUG', override_options: 'cpp_std=gnu++17'),
  kwargs: test_options)
