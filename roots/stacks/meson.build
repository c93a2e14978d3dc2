sources += files(
  'coroutine.c',
  'linux/coroutine_memory.c',
  'linux/entry_frame.c',
  'linux/entry_frame_' + arch + '.c',
  'linux/mappings.c',
  'linux/peek.c',
  'stack.c',
)
