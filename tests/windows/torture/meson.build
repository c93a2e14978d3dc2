# The parts of the model test. It finds its modules in a folder of this name.
model_modules = []
foreach world : ['0', '1', '2']
  model_modules += shared_module('module-' + world, '../../torture/module.c', name_prefix: '',
    name_suffix: 'so')
endforeach
model_sources = files('model_process.c', '../../torture/model.c', '../../torture/model_audit.c',
  '../../torture/model_graph.c', '../../torture/model_homes.c')

concurrent = {'GC_PAUSE_TIME_TARGET': '0', 'TAMIS_STRESS': '100'}
model_runs = {
  'model': {},
  'model-young-verify': {'TAMIS_YOUNG': 'always', 'TAMIS_VERIFY': '1'},
  'model-stress': {'TAMIS_YOUNG': 'always', 'TAMIS_STRESS': '500'},
  'model-concurrent-young': concurrent + {'TAMIS_YOUNG': 'always', 'TAMIS_TEST_DELAYS': '1'},
  'model-concurrent-verify': concurrent + {'TAMIS_VERIFY': '1'},
  'model-barrier': concurrent + {'MODEL_BARRIER': '1'},
}
