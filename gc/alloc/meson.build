sources += files(
  'allocate.c',
  'attributes.c',
  'bins.c',
  'cache.c',
  'edit.c',
  'free.c',
  'ledger.c',
  'prefault.c',
  'refill.c',
  'resize.c',
  'sampler.c',
  'sites.c',
)
