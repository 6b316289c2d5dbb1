loader_needs = [control_dep, ptx_dep, dl_dep]
loader_lib = static_library('heisen-loader', 'backend.cpp', 'binary_diagnosis.cpp', 'installation.cpp',
  dependencies: loader_needs, pic: true)
loader_dep = declare_dependency(link_with: loader_lib, dependencies: loader_needs)

scout = shared_module('heisen-scout', 'scout.cpp', include_directories: '..',
  install: true, install_dir: support_dir)
