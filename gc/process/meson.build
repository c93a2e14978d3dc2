sources += files(
  'environment.c',
  'fork.c',
  'init.c',
)
