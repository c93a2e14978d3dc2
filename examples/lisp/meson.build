lisp = executable('lisp',
  'builtins.c', 'eval.c', 'main.c', 'names.c', 'object.c', 'print.c', 'read.c', 'table.c',
  'thread.c',
  dependencies: tamis_dep)
