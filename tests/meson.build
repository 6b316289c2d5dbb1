# Ubuntu's doctest has no pkg-config file.
doctest_dep = cpp.has_header('doctest/doctest.h') ? declare_dependency() : dependency('doctest')
test_dep = declare_dependency(
  link_with: static_library('doctest-main', 'support/main.cpp', dependencies: doctest_dep,
    override_options: ['optimization=0'], build_by_default: false),
  include_directories: include_directories('.'),
  compile_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  dependencies: [doctest_dep, core_dep])
# Test code is compiled far more than it is run.
test_options = ['optimization=0', 'unity=off']

test('control', executable('control-test', 'control/messages_test.cpp', 'findings/finding_log_test.cpp',
  dependencies: [test_dep, control_dep], override_options: test_options), suite: 'host')

subdir('ptx')
test('source-lines-and-replay', executable('source-lines-test', 'findings/replay_test.cpp',
  'findings/source_names_test.cpp', cpp_args: '-g1',
  dependencies: [test_dep, findings_dep, replay_dep], override_options: test_options), suite: 'host')
subdir('cpu/isa')
subdir('corpus')
subdir('cpu/executor')
subdir('checks')
subdir('runtime')

subdir('engine')
subdir('catalogue')
subdir('runner')
subdir('check')
subdir('report')
subdir('authoring')
subdir('benchmarks/start_up')
subdir('benchmarks/trial_rate')

subdir('gpu')
subdir('benchmarks/watch_cost')
subdir('benchmarks/cpu_speed')
subdir('benchmarks/gpu_score')
