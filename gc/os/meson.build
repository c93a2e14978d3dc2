sources += files(
  'cpu_' + arch + '.c',
  'limits.c',
  'lock.c',
  'memory.c',
  'message.c',
  'settings.c',
  'slab.c',
  'system.c',
  'table.c',
  'vector.c',
  'write_tracking.c',
)
