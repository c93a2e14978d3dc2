sources += files('environment.c', 'fork.c', 'init.c', 'requirement.c', 'variables.c', system / 'fork.c')
