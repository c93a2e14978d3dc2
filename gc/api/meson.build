sources += files(
  'backptr.c',
  'block.c',
  'checks.c',
  'control.c',
  'coroutine.c',
  'debug.c',
  'disclaim.c',
  'dump.c',
  'finalize.c',
  'gcj.c',
  'hints.c',
  'incremental.c',
  'inspect.c',
  'inspect_path.c',
  'malloc.c',
  'mark.c',
  'memory.c',
  'messages.c',
  'pages.c',
  'pool.c',
  'push.c',
  'query.c',
  'roots.c',
  'statistics.c',
  'tags.c',
  'threads.c',
  'threads_pthread.c',
  'threads_stop.c',
  'typed.c',
  'weak.c',
)
if system == 'linux'
  sources += files('linux/threads_dlopen.c', 'linux/threads_signals.c')
else
  sources += files('windows/threads.c')
endif
