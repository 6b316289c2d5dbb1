provoke_needs = [plan_dep, findings_dep]
provoke_dep = declare_dependency(
  link_with: static_library('heisen-provoke', 'explorer.cpp', 'shrink.cpp', dependencies: provoke_needs, pic: true),
  dependencies: provoke_needs)
