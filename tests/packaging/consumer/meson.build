project('client', 'c')

executable('client', 'client.c', dependencies: dependency('tamis'))
executable('static-client', 'client.c', dependencies: dependency('tamis', static: true))
