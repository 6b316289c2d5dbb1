replay_dep = declare_dependency(
  link_with: static_library('heisen-replay', 'replay.cpp', dependencies: core_dep, pic: true,
    gnu_symbol_visibility: 'hidden'),
  dependencies: core_dep)

subdir('gpu')
subdir('cpu')
