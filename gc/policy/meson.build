sources += files(
  'generations.c',
  'pacer.c',
  'stalls.c',
)
