sources += files(
  'linux/foreign_controls.c',
  'linux/foreign_tls.c',
  'linux/imports.c',
  'linux/loader_' + libc + '.c',
  'linux/modules.c',
  'linux/namespaces_' + libc + '.c',
  'linux/tls_' + libc + '.c',
  'range_set.c',
  'ranges.c',
)
