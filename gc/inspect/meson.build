sources += files(
  'client_roots.c',
  'guards.c',
  'inspect.c',
  'invariants.c',
  'keys_' + libc + '.c',
  'leaks.c',
  'path.c',
  'path_text.c',
  'report.c',
  'symbols.c',
  'verify.c',
  'walk.c',
)
