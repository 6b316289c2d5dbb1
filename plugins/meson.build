# Each folder adds its source and its README under its own name.
scenarios = {}
subdir('barrier-divergence')
subdir('lost-update')
subdir('printf-heisenbug')
subdir('profiler-replay')
subdir('stale-heap')

foreach name, scenario : scenarios
  plugins += shared_module(name, cuda_object.process(scenario['source']),
    name_prefix: '', link_language: 'cpp', dependencies: toolkit_runtime_dep,
    install: true, install_dir: support_dir / 'plugins')
  plugins += fs.copyfile(scenario['readme'][0], name + '.md', install: true, install_dir: support_dir / 'plugins')
endforeach
