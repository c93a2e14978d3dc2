lisp = executable('lisp',
  'builtins.c', 'eval.c', 'main.c', 'object.c', 'print.c', 'read.c', 'table.c', 'thread.c',
  dependencies: tamis_dep)
