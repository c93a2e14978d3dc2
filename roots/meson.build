sources += files('report.c', 'roots.c')
subdir('modules')
subdir('stacks')
subdir('threads')
