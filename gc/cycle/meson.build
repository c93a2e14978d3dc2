sources += files(
  'client_roots.c',
  'cycle.c',
  'finalize.c',
  'idle.c',
  'large_roots.c',
  'pace.c',
  'pause.c',
  'root_scan.c',
  'rounds.c',
  'scarcity.c',
  'schedule.c',
  'tidy.c',
)
