generated_exports = custom_target('cpu-runtime-exports',
  input: [toolkit_lib / 'libcudart.so', toolkit_target / 'include/cuda_runtime_api.h'],
  output: ['stubs.cpp', 'per_thread.cpp'],
  command: [find_program('generate_exports.py'), find_program('nm'), '@INPUT@', '@OUTPUT@'])

cpu_runtime_sources = files(
  'allocations.cpp',
  'api/control.cpp',
  'api/copies.cpp',
  'api/device.cpp',
  'api/errors.cpp',
  'api/graph_nodes.cpp',
  'api/graphs.cpp',
  'api/launches.cpp',
  'api/memory.cpp',
  'api/pools.cpp',
  'api/properties.cpp',
  'api/registration.cpp',
  'api/streams.cpp',
  'background_runner.cpp',
  'callbacks.cpp',
  'crash_handler.cpp',
  'dispatcher.cpp',
  'edge_watch.cpp',
  'executable.cpp',
  'fault_handler.cpp',
  'gate.cpp',
  'graph.cpp',
  'host_watch.cpp',
  'launch_limits.cpp',
  'modules.cpp',
  'page_guard.cpp',
  'process_life.cpp',
  'reporter.cpp',
  'runtime.cpp',
  'signals.cpp',
  'streams.cpp',
  'system_calls.cpp',
  'transfers.cpp',
)

# The time goes into running kernels, not into these calls, so they are built for a quick build.
# The stubs declare every call in a way of their own, so they cannot share a translation unit.
cpu_runtime_objects = []
foreach name, part : {'runtime': [cpu_runtime_sources, []], 'exports': [generated_exports, ['unity=off']]}
  cpu_runtime_objects += static_library('heisen-cpu-' + name, part[0],
    cpp_args: ['-DCUDA_ENABLE_DEPRECATED', '-fno-semantic-interposition'],
    dependencies: [core_dep, toolkit_headers_dep], pic: true,
    override_options: ['optimization=1'] + part[1]).extract_all_objects(recursive: false)
endforeach

# With the real runtime's SONAME, a preloaded copy meets the program's need for it.
cpu_backend = shared_module('heisen-cpu', objects: cpu_runtime_objects,
  dependencies: [checks_dep, cpu_dep, ptx_dep, control_dep, replay_dep, dl_dep],
  link_args: ['-Wl,-soname,libcudart.so.13', '-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic-functions', '-Wl,-z,defs',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map', install: true, install_dir: support_dir)
