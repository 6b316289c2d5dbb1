report_lib = static_library('heisen-report',
  'catalogue.cpp',
  'evidence.cpp',
  'result_json.cpp',
  'result_names.cpp',
  'statistics.cpp',
  'terminal.cpp',
  'terminal_text.cpp',
  cpp_args: version_define, dependencies: [control_dep, boost_dep], pic: true)
report_dep = declare_dependency(link_with: report_lib, dependencies: control_dep)
