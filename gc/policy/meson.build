sources += files(
  'generations.c',
  'pacer.c',
  'schedule.c',
)
