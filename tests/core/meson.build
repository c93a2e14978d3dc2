test('core', executable('core', 'holes.c', 'old_pages.c', 'pacer.c', 'pages.c', 'pinned.c', 'reuse.c', 'shapes.c',
  'sweep_help.c', 'table.c', 'trail.c', dependencies: internal_test), kwargs: test_options)
