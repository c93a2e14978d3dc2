sources += files(
  'cpu_' + arch + '.c',
  'lock.c',
  'memory.c',
  'message.c',
  'settings.c',
  'slab.c',
  'system.c',
  'vector.c',
)
