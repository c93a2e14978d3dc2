sources += files(
  'blocks.c',
  'cache.c',
  'collect.c',
  'kernel_words.c',
  'mode.c',
  'trace.c',
  'trace_roots.c',
)
malloc_entry_sources = files('entry.c')
