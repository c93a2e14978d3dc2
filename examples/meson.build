# musl has no makecontext.
if system == 'windows' or cc.has_function('makecontext')
  subdir('actors')
endif
subdir('demo')
if system == 'linux'
  subdir('guest')
endif
subdir('lisp')
