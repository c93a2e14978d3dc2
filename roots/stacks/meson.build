sources += files(
  'bottom.c',
  'coroutine.c',
  'coroutine_audit.c',
  'coroutine_changes.c',
  'coroutine_index.c',
  'coroutine_memory.c',
  'coroutine_meter.c',
  'coroutine_scan.c',
  'coroutine_switch.c',
)
if system == 'linux'
  sources += files(
    'linux/coroutine_pages.c',
    'linux/entry_frame.c',
    'linux/entry_frame_' + arch + '.c',
    'linux/foreign_stack.c',
    'linux/handler_frame.c',
    'linux/mappings.c',
    'linux/own_stack.c',
    'linux/peek.c',
    'linux/stack.c',
    'linux/valgrind.c',
  )
else
  sources += files(
    'windows/fibers.c',
    'windows/pages.c',
    'windows/peek.c',
    'windows/stack.c',
  )
endif
