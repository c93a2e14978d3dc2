sources += files(
  'delay.c',
  'litter.c',
  'lock.c',
  'memory.c',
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
    'linux/ring_users.c',
    'linux/rings.c',
    'linux/system.c',
    'linux/write_tracking.c',
  )
else
  sources += files(
    'windows/arenas.c',
    'windows/cpu_' + arch + '.c',
    'windows/errno.c',
    'windows/files.c',
    'windows/futex.c',
    'windows/memory.c',
    'windows/system.c',
    'windows/thread_local.c',
    'windows/write_tracking.c',
  )
endif
