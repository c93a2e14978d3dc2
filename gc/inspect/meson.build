sources += files(
  'events.c',
  'guards.c',
  'inspect.c',
  'invariants.c',
  'leaks.c',
  'output.c',
  'path.c',
  'path_fold.c',
  'path_text.c',
  'sort.c',
  'stats.c',
  'trace.c',
  'verify.c',
  'walk.c',
)
if system == 'linux'
  sources += files(
    'linux/frames.c',
    'linux/lost/blame.c',
    'linux/lost/check.c',
    'linux/lost/errors.c',
    'linux/lost/report.c',
    'linux/lost/roots.c',
    'linux/lost/stacks.c',
    'linux/lost/unwind.c',
    'linux/modules.c',
    'linux/pprof.c',
    'linux/reporter.c',
    'linux/retention.c',
    'linux/retention_text.c',
    'linux/samples.c',
    'linux/snapshot.c',
    'linux/symbols.c',
  )
else
  sources += files('windows/profile.c', 'windows/symbols.c')
endif
