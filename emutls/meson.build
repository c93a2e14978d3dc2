sources += files('access.c', 'emutls.c', 'registry.c', 'storage.c', 'variables.c')
