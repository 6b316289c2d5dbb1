common_needs = [protocol_dep]
common_lib = static_library('heisen-common',
  'errors.cpp',
  'journal.cpp',
  'launch_chooser.cpp',
  'launch_limits.cpp',
  'leaks.cpp',
  'refusals.cpp',
  'replay.cpp',
  gnu_symbol_visibility: 'hidden', dependencies: common_needs, pic: true)
common_dep = declare_dependency(link_with: common_lib, dependencies: common_needs)

subdir('loading')
subdir('jit')
