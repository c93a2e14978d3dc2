sources += files(
  'activity.c',
  'launch.c',
  'linux/context_' + arch + '.c',
  'linux/discover.c',
  'linux/libc_' + libc + '.c',
  'linux/park.c',
  'linux/signals.c',
  'linux/stop.c',
  'thread.c',
  'thread_roots.c',
)
