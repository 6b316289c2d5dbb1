control_lib = static_library('heisen-control', 'check_link.cpp', 'messages.cpp',
  dependencies: findings_dep, pic: true)
control_dep = declare_dependency(link_with: control_lib, dependencies: findings_dep)
