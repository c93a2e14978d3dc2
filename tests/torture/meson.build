modules = []
foreach world : ['0', '1', '2']
  modules += shared_module('module-' + world, 'module.c', name_prefix: '')
endforeach
model = executable('model', 'model.c', 'model_audit.c', 'model_graph.c', 'model_homes.c',
  'model_process.c', dependencies: client)

# MODEL_SECONDS replaces the duration of each.
foreach name, settings : {
  'model': [],
  'model-young': ['TAMIS_YOUNG=always'],
  'model-verify': ['TAMIS_VERIFY=1', 'TAMIS_YOUNG=always'],
  'model-stress': ['TAMIS_STRESS=500', 'TAMIS_YOUNG=always'],
  'model-stress-verify': ['TAMIS_STRESS=200', 'TAMIS_VERIFY=1'],
  'model-concurrent': ['GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100', 'TAMIS_TEST_DELAYS=1'],
  'model-concurrent-young': ['GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100', 'TAMIS_YOUNG=always'],
  'model-concurrent-verify': ['GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100', 'TAMIS_VERIFY=1'],
  'model-incremental': ['GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100', 'GC_MARKERS=1'],
  'model-barrier': ['MODEL_BARRIER=1', 'GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100',
    'TAMIS_TEST_DELAYS=2'],
  'model-barrier-verify': ['MODEL_BARRIER=1', 'GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100',
    'TAMIS_YOUNG=always', 'TAMIS_VERIFY=1'],
  'model-spread': ['MODEL_SPREAD=1', 'TAMIS_STRESS=100'],
  'model-spread-concurrent': ['MODEL_SPREAD=1', 'GC_PAUSE_TIME_TARGET=0', 'TAMIS_STRESS=100',
    'TAMIS_YOUNG=always'],
  'model-profile': ['TAMIS_PROFILE=' + meson.current_build_dir() / 'profile',
    'TAMIS_PROFILE_PERIOD=128k'],
}
  test(name, model, args: '2', env: settings, depends: modules, kwargs: test_options)
  test('long-' + name, model, args: '300', env: settings, depends: modules, kwargs: soak_options)
endforeach

test('torture', executable('torture', 'limits.c', 'refusals.c', 'young.c', dependencies: unit_test),
  depends: executable('refusals-subject', 'refusals_subject.c', dependencies: client,
    export_dynamic: true),
  kwargs: test_options)
test('scale', executable('scale', 'scale.c', dependencies: client), kwargs: soak_options)
