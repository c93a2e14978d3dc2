sources += files('access.c', 'emutls.c', 'registry.c', 'rivals.c', 'storage.c', 'variables.c')
