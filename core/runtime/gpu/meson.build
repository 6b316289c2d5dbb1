# It finds the real runtime when it is loaded, so it needs only the toolkit's headers.
gpu_backend = shared_module('heisen-gpu',
  'allocations.cpp', 'control.cpp', 'cudart.cpp', 'gather.cpp', 'hold_back.cpp', 'interpose_launch.cpp',
  'interpose_memory.cpp', 'journal.cpp', 'launch.cpp', 'loaded_twin.cpp', 'program.cpp', 'provoker.cpp',
  'session.cpp', 'session_launch.cpp', 'session_memory.cpp',
  dependencies: [gpu_dep, control_dep, replay_dep, dl_dep, toolkit_headers_dep],
  link_args: ['-Wl,--no-undefined', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true, install_dir: support_dir)
