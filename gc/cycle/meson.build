sources += files(
  'client_roots.c',
  'collect.c',
  'finalize.c',
  'report.c',
  'root_scan.c',
)
