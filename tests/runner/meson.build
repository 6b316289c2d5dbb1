shell_dep = declare_dependency(
  link_with: static_library('test-shell', 'shell.cpp',
    cpp_args: ['-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root()),
               '-DBUILD_FOLDER="@0@"'.format(meson.project_build_root()), '-DNVCC="@0@"'.format(nvcc.full_path())],
    dependencies: [test_dep, os_dep], override_options: test_options, build_by_default: false),
  dependencies: [test_dep, os_dep])

test('runner',
  executable('runner-test', 'docs_test.cpp', 'running_test.cpp', 'scripts_test.cpp', 'usage_test.cpp',
    cpp_args: '-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root()),
    dependencies: [shell_dep, heisen_dep], override_options: test_options, build_by_default: false),
  depends: [runner, runner_parts, plugins, probe_plugin, broken_plugins], suite: 'cpu', timeout: 600)
