guest = shared_module('guest', 'guest.c', dependencies: tamis_dep)
