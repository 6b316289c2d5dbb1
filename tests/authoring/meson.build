frozen_plugin = custom_target(input: 'frozen/frozen.cu', output: 'frozen.so', depfile: 'frozen.d',
  command: [nvcc, nvcc_werror, authoring['nvcc_flags'].split(), '-I', meson.current_source_dir() / 'frozen',
    '-shared', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])

frozen_client = executable('frozen-client', 'frozen/client.cpp', dependencies: heisen_dep,
  override_options: test_options, build_by_default: false)

test('interface', executable('interface-test', 'interface_test.cpp',
    dependencies: [shell_dep, heisen_dep, protocol_dep], override_options: test_options, build_by_default: false),
  depends: [runner_parts, frozen_plugin, frozen_client, tally], suite: 'cpu', timeout: 300)

authoring_test = executable('authoring-test', 'installed_test.cpp', 'subproject_test.cpp',
  cpp_args: '-DHAS_CMAKE=@0@'.format(find_program('cmake', required: false).found()),
  dependencies: shell_dep, override_options: test_options, build_by_default: false)

test('authoring', authoring_test, args: '--source-file=*installed_test*',
  depends: [runner, runner_parts, plugins, frozen_plugin], suite: 'cpu', timeout: 900, priority: 1)
if get_option('slow_tests')
  test('subproject', authoring_test, args: '--source-file=*subproject_test*',
    depends: [runner, runner_parts], suite: 'slow', timeout: 2400)
endif
