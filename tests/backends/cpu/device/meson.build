behaviour_programs = []
foreach build, flags : {
  'lineinfo': ['-arch=compute_90', '-lineinfo'],
  'bare': ['-arch=compute_75'],
  'newer': ['-arch=compute_120', '-lineinfo'],
}
  behaviour_programs += custom_target(input: 'behaviour.cu', output: 'behaviour-' + build,
    command: [compile_program, nvcc_werror, flags])
endforeach

test('executor', executable('executor-test', 'executor_test.cpp',
    cpp_args: '-DPROGRAM_FOLDER="@0@/"'.format(meson.current_build_dir()),
    dependencies: [test_dep, heisen_dep], override_options: test_options, build_by_default: false),
  depends: [behaviour_programs, runner_parts], suite: 'cpu', timeout: 300)

test('decoder', executable('decoder-test', 'decoder_test.cpp', 'short_cuts_test.cpp',
  dependencies: [test_dep, device_dep], override_options: test_options, build_by_default: false), suite: 'host')

test('computations', executable('computation-test', 'computation_test.cpp',
    dependencies: [test_dep, device_dep], override_options: test_options, build_by_default: false), suite: 'host')
