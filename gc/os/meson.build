sources += files(
  'delay.c',
  'lock.c',
  'message.c',
  'settings.c',
  'slab.c',
  'table.c',
  'vector.c',
)
if system == 'linux'
  sources += files(
    'linux/cpu_' + arch + '.c',
    'linux/files.c',
    'linux/futex.c',
    'linux/limits.c',
    'linux/lines.c',
    'linux/maps.c',
    'linux/memory.c',
    'linux/pinned.c',
    'linux/rings.c',
    'linux/system.c',
    'linux/write_tracking.c',
  )
endif
