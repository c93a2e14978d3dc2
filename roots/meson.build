sources += files('init.c', 'report.c', 'world.c')
if system == 'linux'
  sources += files('linux/malloc_memory.c', 'linux/roots.c')
else
  sources += files('windows/roots.c', 'windows/survey.c')
endif
subdir('modules')
subdir('stacks')
subdir('threads')
