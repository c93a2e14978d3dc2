test('malloc-pauses',
  executable('pauses', 'pauses.c', dependencies: [tamis_malloc_dep, unit_test]),
  kwargs: test_options)
test('malloc-adoption', installed, args: files('adoption.sh'), kwargs: installed_options)
