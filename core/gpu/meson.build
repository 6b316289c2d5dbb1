plan_dep = declare_dependency(
  link_with: static_library('heisen-plan', 'plan.cpp', dependencies: core_dep, pic: true),
  dependencies: core_dep)

gpu_needs = [plan_dep, ptx_dep, findings_dep]
gpu_dep = declare_dependency(
  link_with: static_library('heisen-rewrite',
    'access.cpp', 'async_copies.cpp', 'bounds.cpp', 'context.cpp', 'delays.cpp', 'diagnose.cpp', 'extract.cpp',
    'launch_words.cpp', 'poison.cpp', 'provenance.cpp', 'rewrite.cpp', 'routine.cpp', 'sampling.cpp', 'watch.cpp',
    dependencies: gpu_needs, pic: true, gnu_symbol_visibility: 'hidden'),
  dependencies: gpu_needs)
