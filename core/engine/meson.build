engine_needs = [provoke_dep, registry_dep, report_dep]
engine_lib = static_library('heisen-engine',
  'catalogue.cpp',
  'dispatcher.cpp',
  'judgement.cpp',
  'protocol.cpp',
  'provocation.cpp',
  'run.cpp',
  'selection.cpp',
  'worker_process.cpp',
  dependencies: engine_needs, pic: true)
engine_dep = declare_dependency(link_with: engine_lib, dependencies: engine_needs)

subdir('worker')
