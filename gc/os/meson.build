sources += files(
  'linux/cpu_' + arch + '.c',
  'linux/futex.c',
  'linux/limits.c',
  'linux/memory.c',
  'linux/system.c',
  'linux/write_tracking.c',
  'lock.c',
  'message.c',
  'settings.c',
  'slab.c',
  'table.c',
  'vector.c',
)
