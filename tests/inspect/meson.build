subject = executable('subject', 'subject.c', dependencies: client)
static_subject = executable('static-subject', 'subject.c', dependencies: static_client)
modules = [
  shared_module('module', 'module.c', name_prefix: ''),
  shared_module('stripped', 'module.c', name_prefix: '', link_args: '-s'),
]

wrapped = []
foreach name : ['tam_roots_visit', 'tam_pool_visit', 'tam_mark_heap_roots', 'tam_ephemerons_await',
    'tam_finalizers_mark_roots', 'tam_toggles_mark_strong', 'tam_root_scan_client_range']
  wrapped += '-Wl,--wrap=' + name
endforeach

test('inspect',
  executable('inspect', 'holders.c', 'removal.c', 'verify.c', 'why_alive.c',
    dependencies: internal_test, link_args: wrapped),
  depends: [subject, modules], kwargs: test_options)
test('inspect-outputs', find_program('outputs.py'), args: [subject, static_subject],
  kwargs: test_options)
test('inspect-retention', find_program('retention.py'),
  args: [tamis_run, executable('server', 'server.c', dependencies: client), lisp],
  kwargs: test_options)
test('leak-stacks', executable('stacks', 'stacks.c', dependencies: internal_test),
  kwargs: test_options)
test('leak-check', installed, args: files('leaks.py'), kwargs: installed_options)
test('leak-walks', installed, args: files('leak_walks.py'), kwargs: installed_options)
