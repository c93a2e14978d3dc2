sources += files('report.c')
if system == 'linux'
  sources += files('linux/malloc_memory.c', 'linux/roots.c')
endif
subdir('modules')
subdir('stacks')
subdir('threads')
