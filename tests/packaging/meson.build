test('installed-layout', installed, args: files('layout.sh'), kwargs: installed_options)
test('tamis-run', installed, args: files('tamis_run.sh'), kwargs: installed_options)
test('docs-code', installed, args: files('docs_code.py'), kwargs: installed_options)
