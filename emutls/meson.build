sources += files('access.c', 'emutls.c', 'registry.c', 'storage.c', 'variables.c')
sources += files(system == 'linux' ? 'linux/process.c' : 'windows/sharing.c')
