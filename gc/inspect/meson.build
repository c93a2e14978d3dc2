sources += files(
  'events.c',
  'guards.c',
  'inspect.c',
  'invariants.c',
  'leaks.c',
  'output.c',
  'path.c',
  'path_text.c',
  'stats.c',
  'trace.c',
  'verify.c',
  'walk.c',
)
if system == 'linux'
  sources += files(
    'linux/pprof.c',
    'linux/profile.c',
    'linux/symbols.c',
  )
else
  sources += files('windows/profile.c', 'windows/symbols.c')
endif
