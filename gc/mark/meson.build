sources += files(
  'descriptor.c',
  'dirty.c',
  'displacement.c',
  'filter_' + arch + '.c',
  'layout.c',
  'mark.c',
  'marker.c',
  'watch.c',
  'work.c',
  'workers.c',
)
