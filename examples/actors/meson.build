actors = executable('actors', 'actor.c', 'main.c', dependencies: tamis_dep)
