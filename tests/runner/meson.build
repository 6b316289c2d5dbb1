test('runner',
  executable('runner-test', 'docs_test.cpp', 'running_test.cpp', 'scripts_test.cpp', 'usage_test.cpp',
    cpp_args: ['-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root()),
               '-DHAS_FISH=@0@'.format(find_program('fish', required: false).found()),
               '-DHAS_ZSH=@0@'.format(find_program('zsh', required: false).found())],
    dependencies: [shell_dep, heisen_dep], override_options: test_options, build_by_default: false),
  depends: [runner, runner_parts, plugins, probe_plugin, broken_plugins], suite: 'cpu', timeout: 600, priority: 1)

test('recipes', executable('recipes-test', 'recipes_test.cpp',
    cpp_args: '-DHAS_CMAKE=@0@'.format(find_program('cmake', required: false).found()),
    dependencies: [shell_dep, heisen_dep], override_options: test_options, build_by_default: false),
  depends: [runner, runner_parts, plugins, report_subject], suite: 'cpu', timeout: 600)
