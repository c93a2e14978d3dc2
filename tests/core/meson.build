test('core', executable('core', 'pacer.c', 'pages.c', 'pinned.c', 'reuse.c', 'shapes.c', 'table.c',
  dependencies: internal_test), kwargs: test_options)
