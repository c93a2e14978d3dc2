sources += files(
  'environment.c',
  'fork.c',
  'init.c',
  'requirement.c',
  'variables.c',
)
if system == 'linux'
  sources += files('linux/fork.c')
else
  sources += files('windows/fork.c')
endif
