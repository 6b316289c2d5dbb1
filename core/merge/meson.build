merge_lib = static_library('heisen-merge', 'merge.cpp', 'parts.cpp', dependencies: report_dep, pic: true,
  override_options: ['optimization=1'])
