runner = executable('scenario-runner',
  'command_line.cpp',
  'flags.cpp',
  'main.cpp',
  'progress_bar.cpp',
  'values.cpp',
  cpp_args: version_define,
  dependencies: [heisen_dep, core_dep, cli11_dep],
  override_options: ['optimization=1'],
  install: true, install_rpath: '$ORIGIN' / '..' / get_option('libdir'))
meson.override_find_program('scenario-runner', runner)
