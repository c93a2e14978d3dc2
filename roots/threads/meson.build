sources += files('choice.c', 'thread.c')
if system == 'linux'
  sources += files(
    'linux/absent.c',
    'linux/activity.c',
    'linux/calls/doze.c',
    'linux/calls/instruction_' + arch + '.c',
    'linux/calls/resume.c',
    'linux/calls/shapes.c',
    'linux/calls/stub_' + arch + '.c',
    'linux/calls/timeouts.c',
    'linux/calls/trace.c',
    'linux/calls/transfers.c',
    'linux/context_' + arch + '.c',
    'linux/detention.c',
    'linux/detours.c',
    'linux/discover.c',
    'linux/footprint.c',
    'linux/hold.c',
    'linux/launch.c',
    'linux/libc_' + libc + '.c',
    'linux/park.c',
    'linux/record.c',
    'linux/scheduling.c',
    'linux/signals.c',
    'linux/stop.c',
    'linux/suspension.c',
    'linux/task.c',
    'linux/thread_roots.c',
  )
else
  sources += files(
    'windows/activity.c',
    'windows/context_' + arch + '.c',
    'windows/detention.c',
    'windows/keys.c',
    'windows/launch.c',
    'windows/launch_pthread.c',
    'windows/record.c',
    'windows/starts.c',
    'windows/stop.c',
  )
endif
