sources += files(
  'guards.c',
  'leaks.c',
  'report.c',
)
