contexts = declare_dependency()
if system == 'windows'
  contexts = declare_dependency(sources: 'windows/ucontext.c', include_directories: 'windows')
endif
actors = executable('actors', 'actor.c', 'main.c', dependencies: [tamis_dep, contexts])
