sources += files(
  'report.c',
)
