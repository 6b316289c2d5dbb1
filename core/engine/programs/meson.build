programs_needs = [launch_dep, report_dep, search_dep, shards_dep]
programs_lib = static_library('heisen-programs',
  'check.cpp',
  'children.cpp',
  'commentary.cpp',
  'compiled_source.cpp',
  'output_rules.cpp',
  'program_run.cpp',
  'provoked_runs.cpp',
  'shared_input.cpp',
  'so_far.cpp',
  cpp_args: '-DHEISEN_NVCC="@0@"'.format(nvcc.full_path()),
  dependencies: programs_needs, pic: true, override_options: ['unity=on', 'unity_size=40'])
programs_dep = declare_dependency(link_with: programs_lib, dependencies: programs_needs)
