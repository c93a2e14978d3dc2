# musl has no makecontext.
if cc.has_function('makecontext')
  subdir('actors')
endif
subdir('demo')
subdir('guest')
subdir('lisp')
