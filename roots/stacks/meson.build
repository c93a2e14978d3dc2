sources += files(
  'coroutine.c',
  'linux/coroutine_memory.c',
  'linux/mappings.c',
  'linux/peek.c',
  'stack.c',
)
