subdir('demo')
subdir('lisp')
