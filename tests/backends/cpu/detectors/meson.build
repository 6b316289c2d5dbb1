hopper_only = '-gencode=arch=compute_90a,code=compute_90a'
rule_programs = [custom_target('ring-gemm', input: 'ring_gemm.cu', output: 'ring_gemm', depend_files: 'rules/hopper.cuh',
  command: [compile_program, nvcc_werror, hopper_only, '-lineinfo'])]
rule_programs += custom_target('stale-loads', input: 'stale_loads.cu', output: 'stale_loads', depend_files: 'rules/rule.cuh',
  command: [compile_program, nvcc_werror, '-arch=compute_90', '-lineinfo'])
debug_rule_programs = []
foreach name : ['block_races', 'bounds', 'clusters', 'grid_races', 'locks', 'matrices', 'misuse', 'padding',
    'progress', 'retry_loops', 'stacks_and_wide_words', 'strong_accesses', 'tensor_copies', 'time_limits', 'values',
    'warpgroups']
  # Before sm_90, the toolkit's own atomicAdd for bfloat16 is a retry loop.
  architecture = name == 'retry_loops' ? '-arch=compute_80' : '-arch=compute_90'
  if name in ['clusters', 'tensor_copies', 'warpgroups']
    architecture = hopper_only
  endif
  rule_source = {'input': 'rules' / name + '.cu', 'depend_files': ['rules/rule.cuh', 'rules/hopper.cuh']}
  compile_rules = [compile_program, nvcc_werror, architecture]
  rule_programs += custom_target('rules-' + name, output: name, command: [compile_rules, '-lineinfo'], kwargs: rule_source)
  debug_rule_programs += custom_target('rules-' + name + '-debug', output: name + '-debug',
    command: [compile_rules, '-G'], kwargs: rule_source)
endforeach

checks_test = executable('checks-test', 'marked_source.cpp', 'rules_test.cpp',
  cpp_args: ['-DSOURCE_FOLDER="@0@/tests/"'.format(meson.project_source_root()),
             '-DBUILD_FOLDER="@0@/tests/"'.format(meson.project_build_root())],
  dependencies: [test_dep, heisen_dep], override_options: test_options, build_by_default: false)
test('rules', checks_test, args: ['--test-case=each rule*', '--test-case-exclude=*with -G'],
  depends: [rule_programs, runner_parts], suite: 'cpu', timeout: 600, priority: 1)
if get_option('slow_tests')
  test('rules-debug', checks_test, args: '--test-case=each rule*with -G', depends: [debug_rule_programs, runner_parts],
    suite: 'slow', timeout: 900)
endif
test('whole-programs', checks_test, args: '--test-case-exclude=each rule*', depends: [corpus, runner_parts],
  suite: 'cpu', timeout: 600)

test('races-against-reference', executable('race-property-test', 'race_property_test.cpp', 'random_kernel.cpp',
  'reference_detector.cpp', 'launch_order_test.cpp', dependencies: [test_dep, detectors_dep],
  override_options: ['optimization=1'], build_by_default: false), suite: 'host', timeout: 300)

test('litmus', executable('litmus-test', 'litmus_test.cpp', dependencies: [test_dep, detectors_dep],
  override_options: test_options, build_by_default: false), suite: 'host', timeout: 300)

test('parallel-pass', executable('parallel-pass-test', 'parallel_pass_test.cpp',
  dependencies: [test_dep, detectors_dep], override_options: test_options, build_by_default: false),
  suite: ['host', 'threads'], timeout: 300)

test('bit-rules', executable('bit-rules-test', 'bit_rules_test.cpp', link_with: isa_recording,
  dependencies: [test_dep, detectors_dep], override_options: test_options, build_by_default: false), suite: 'host')

subdir('remedies')
