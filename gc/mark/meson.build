sources += files(
  'await.c',
  'chains.c',
  'descriptor.c',
  'dirty.c',
  'displacement.c',
  'filter_' + arch + '.c',
  'layout.c',
  'mark.c',
  'marker.c',
  'tasks.c',
  'work.c',
  'workers.c',
)
