own_filters = arch == 'x86_64' ? ['filters_x86_64.c'] : []
test('core', executable('core', 'density.c', 'holes.c', 'idle_threads.c', 'old_pages.c', 'pacer.c', 'pages.c',
  'pinned.c', 'reuse.c', 'schedule.c', 'shapes.c', 'sites.c', 'sweep_help.c', 'table.c', 'trail.c',
  own_filters, dependencies: internal_test), kwargs: test_options)
