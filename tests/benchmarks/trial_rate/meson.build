increment_plugin = shared_module('increment', cuda_object.process('increment.cu'), name_prefix: '',
  link_language: 'cpp', dependencies: toolkit_runtime_dep, build_by_default: false)
benchmark('trial-rate',
  executable('trial-rate', 'main.cpp', cuda_object.process('by_hand.cu'),
    dependencies: [heisen_dep, fmt_dep, toolkit_runtime_dep], build_by_default: false),
  args: meson.current_build_dir(), depends: [increment_plugin, plugins, runner_parts], suite: 'gpu', timeout: 300)
