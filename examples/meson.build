subdir('actors')
subdir('demo')
subdir('lisp')
