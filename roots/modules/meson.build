sources += files(
  'linux/loader_' + libc + '.c',
  'linux/modules.c',
  'linux/tls_' + libc + '.c',
  'range_set.c',
  'ranges.c',
)
