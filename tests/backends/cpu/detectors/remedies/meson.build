test('outlines', executable('outline-test', 'outline_test.cpp', dependencies: [test_dep, detectors_dep],
  override_options: test_options, build_by_default: false), suite: 'host')

remedy_subjects = custom_target('remedy-subjects', input: 'subjects.cu', output: 'subjects',
  command: [compile_program, nvcc_werror, '-arch=compute_90', '-lineinfo'])
test('remedies', find_program('python3'), args: ['-B', files('remedies_test.py')],
  env: {'RUNNER': runner.full_path(), 'BUILT': meson.current_build_dir(), 'NVCC': nvcc.full_path()},
  depends: [runner, runner_parts, remedy_subjects, rule_programs], suite: 'cpu', timeout: 600)
