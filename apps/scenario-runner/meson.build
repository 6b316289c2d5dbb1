template_files = []
foreach name : ['README.md', 'meson.build', 'scenario.cu']
  text = fs.read(meson.project_source_root() / 'examples/scenario' / name)
  template_files += 'TemplateFile{"@0@", R"file(@1@)file"}'.format(name, text)
endforeach
configure_file(input: 'template_files.hpp.in', output: 'template_files.hpp',
  configuration: {'files': ', '.join(template_files)})

kind_pages = []
foreach kind : ['barrier-divergence', 'crash', 'deadlock', 'global-race', 'host-race', 'launch-error', 'leak',
    'misaligned-access', 'out-of-bounds', 'output-varies', 'replay-unsafe', 'shared-race', 'stream-race',
    'uninitialized-read', 'use-after-free', 'wrong-result']
  text = fs.read(meson.project_source_root() / 'docs/kinds' / kind + '.md')
  kind_pages += 'KindPage{"@0@", R"page(@1@)page"}'.format(kind, text)
endforeach
configure_file(input: 'kind_pages.hpp.in', output: 'kind_pages.hpp', configuration: {'pages': ', '.join(kind_pages)})

# In a wheel it cannot know the way from bin/ to the library, so a script of pip's starts it.
runner_place = (get_option('wheel') ? {'install_dir': support_dir, 'install_rpath': '$ORIGIN/..'}
  : {'install_rpath': '$ORIGIN' / '..' / get_option('libdir')})
runner = executable('scenario-runner',
  'command_line.cpp',
  'completion.cpp',
  'flags.cpp',
  'held_output.cpp',
  'main.cpp',
  'new_project.cpp',
  'progress_bar.cpp',
  'report_files.cpp',
  'shards.cpp',
  cpp_args: version_define,
  dependencies: [heisen_dep, flags_dep, names_dep, cli11_dep],
  override_options: ['optimization=1'],
  install: true, kwargs: runner_place)
meson.override_find_program('scenario-runner', runner)

install_data('completion/scenario-runner.bash', 'completion/scenario-runner.zsh', 'completion/scenario-runner.fish',
  rename: ['bash-completion/completions/scenario-runner', 'zsh/site-functions/_scenario-runner',
    'fish/vendor_completions.d/scenario-runner.fish'],
  install_dir: get_option('datadir'))
