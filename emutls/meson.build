sources += files(
  'access.c',
  'emutls.c',
  'registry.c',
  'storage.c',
  'variables.c',
)
if system == 'linux'
  sources += files('linux/process.c')
else
  sources += files('windows/sharing.c')
endif
