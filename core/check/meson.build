check_lib = static_library('heisen-check',
  'check.cpp',
  'compiled_source.cpp',
  'output_rules.cpp',
  'program_run.cpp',
  'shared_input.cpp',
  cpp_args: '-DHEISEN_NVCC="@0@"'.format(nvcc.full_path()),
  dependencies: [loader_dep, report_dep], pic: true)
