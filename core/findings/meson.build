findings_sources = files(
  'benign.cpp',
  'finding_json.cpp',
  'finding_log.cpp',
  'host_stack.cpp',
  'kind_names.cpp',
  'source_names.cpp',
  'suppressions.cpp',
)
findings_needs = [archive_dep, os_dep, dl_dep, cpp.find_library('backtrace')]

findings_lib = static_library('heisen-findings', findings_sources, dependencies: findings_needs, pic: true)
findings_dep = declare_dependency(link_with: findings_lib, dependencies: findings_needs)
