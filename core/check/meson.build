check_lib = static_library('heisen-check',
  'check.cpp',
  'compiled_source.cpp',
  'output_rules.cpp',
  'program_run.cpp',
  'provoked_runs.cpp',
  'shared_input.cpp',
  cpp_args: '-DHEISEN_NVCC="@0@"'.format(nvcc.full_path()),
  dependencies: [loader_dep, provoke_dep, report_dep], pic: true)
