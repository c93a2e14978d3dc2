sources += files(
  'block.c',
  'classes.c',
  'kinds.c',
  'large.c',
  'pages.c',
  'pool.c',
  'pool_chunk.c',
  'run.c',
  'space.c',
  'sweep.c',
)
