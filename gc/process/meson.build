sources += files(
  'environment.c',
  'init.c',
  'requirement.c',
  'variables.c',
)
if system == 'linux'
  sources += files('linux/fork.c')
endif
