runtime_programs = []
foreach name, build : {
  'answers': [['answers.cu'], ['-arch=sm_90']],
  'children': [['children.cu'], ['-arch=sm_90', '-rdc=true']],
  'dependencies': [['dependencies.cu'], ['-arch=sm_90']],
  'features': [['features.cu'], ['-arch=sm_90']],
  'gaps': [['gaps.cu'], ['-arch=sm_90']],
  'hazards': [['hazards.cu'], ['-arch=sm_90']],
  'host-rules': [['host_rules.cu'], ['-arch=sm_90']],
  'host-rules-optimized': [['host_rules.cu'], ['-arch=sm_90', '-O2']],
  'requests': [['requests.cu'], ['-arch=sm_90a']],
  'textures': [['textures.cu'], ['-arch=sm_90']],
  'older-ptx': [['builds.cu'], ['-gencode=arch=compute_80,code=compute_80', '-gencode=arch=compute_90,code=sm_90']],
  'linked': [['builds.cu', 'builds_part.cu'], ['-arch=sm_90', '-rdc=true', '--default-stream=per-thread']],
  'sanitized': [['builds.cu'], ['-arch=compute_75', '-Xcompiler=-fsanitize=address']],
  'without-ptx': [['builds.cu'], ['-gencode=arch=compute_90,code=sm_90']],
}
  sources = []
  foreach source : build[0]
    sources += 'programs' / source
  endforeach
  runtime_programs += custom_target('runtime-' + name, input: sources, output: name,
    depend_files: ['programs/cases.cuh', 'programs/guarded_memory.cuh', 'programs/builds_part.cu',
      'programs/unwritten_memory.cuh'],
    command: [nvcc, nvcc_werror, '-std=c++20', '-g', '-lineinfo', '-cudart=shared', build[1], '@INPUT@', '-o', '@OUTPUT@'])
endforeach

test('cpu-runtime', executable('cpu-runtime-test', 'runtime_test.cpp', 'host_rules_test.cpp', 'requests_test.cpp',
    'gaps_test.cpp', 'nested_work_test.cpp', 'textures_test.cpp',
    cpp_args: ['-DSOURCE_FOLDER="@0@/"'.format(meson.current_source_dir()),
      '-DPROGRAM_FOLDER="@0@/"'.format(meson.current_build_dir()),
      '-DBACK_END="@0@"'.format(cpu_backend.full_path())],
    dependencies: [test_dep, protocol_dep, launch_dep], override_options: test_options),
  depends: [runtime_programs, cpu_backend], suite: 'cpu', timeout: 300)
