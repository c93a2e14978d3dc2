test('cases', installed, args: ['sh', '-c', '"$0" --prefix "$TAMIS_LIBDIR/tamis"', files('run')],
  kwargs: installed_options)
