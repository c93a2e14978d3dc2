sources += files(
  'allocate.c',
  'attributes.c',
  'cache.c',
  'free.c',
  'ledger.c',
  'prefault.c',
  'resize.c',
)
