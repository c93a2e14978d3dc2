concurrent_subject = executable('subject', 'subject.c', dependencies: client)
concurrent = executable('concurrent', 'asking.c', 'blocks.c', 'callbacks.c', 'pressure.c',
  'process.c', 'scene.c', 'weak.c', dependencies: unit_test)
foreach mode, settings : {
  'incremental': ['GC_MARKERS=1'],
  'helpers': ['GC_MARKERS=3', 'TAMIS_TEST_DELAYS=1'],
  'verify': ['GC_MARKERS=2', 'TAMIS_VERIFY=1'],
  'barrier': ['GC_MARKERS=1', 'SCENE_BARRIER=1', 'TAMIS_YOUNG=always'],
  'barrier-helpers': ['GC_MARKERS=3', 'SCENE_BARRIER=1'],
}
  test('concurrent-' + mode, concurrent, env: settings + ['GC_PAUSE_TIME_TARGET=0'],
    depends: modules, kwargs: test_options)
endforeach

test('concurrent-interface', executable('interface', 'interface.c', dependencies: unit_test),
  depends: [concurrent_subject, lisp], kwargs: test_options)

# The protocol's model, checked exhaustively.
test('concurrent-protocol', find_program('protocol.sh'), kwargs: test_options)

test('concurrent-making-way', executable('making_way', 'making_way.c', dependencies: internal_test),
  kwargs: test_options)
