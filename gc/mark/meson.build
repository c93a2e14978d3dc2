sources += files(
  'await.c',
  'chains.c',
  'courtesy.c',
  'descriptor.c',
  'dirty.c',
  'displacement.c',
  'filter_' + arch + '.c',
  'layout.c',
  'mark.c',
  'marker.c',
  'old_runs.c',
  'tasks.c',
  'trail.c',
  'work.c',
  'workers.c',
)
if arch == 'x86_64'
  sources += files('filter_avx2_x86_64.c', 'filter_avx512_x86_64.c')
endif
