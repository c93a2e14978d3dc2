sources += files(
  'foreign_controls.c',
  'foreign_tls.c',
  'range_set.c',
  'ranges.c',
  'segments.c',
)
if system == 'linux'
  sources += files(
    'linux/foreign_runtimes.c',
    'linux/imports.c',
    'linux/loader_' + libc + '.c',
    'linux/modules.c',
    'linux/namespaces_' + libc + '.c',
    'linux/tls_' + libc + '.c',
  )
else
  sources += files('windows/image.c', 'windows/modules.c')
endif
