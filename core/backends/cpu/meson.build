subdir('device')
subdir('detectors')
subdir('cublas')
subdir('driver')

generated_exports = custom_target('cpu-runtime-exports',
  input: [toolkit_lib / 'libcudart.so', toolkit_target / 'include/cuda_runtime_api.h'],
  output: ['stubs.cpp', 'per_thread.cpp'], depend_files: 'cudart/later_exports.txt',
  command: [find_program('cudart/generate_exports.py'), find_program('nm'), '@INPUT@', '@OUTPUT@'])

cpu_runtime_sources = files(
  'attach/attach.cpp',
  'attach/jumps.cpp',
  'attach/libraries.cpp',
  'attach/refusals.cpp',
  'attach/runtimes.cpp',
  'context/allocations.cpp',
  'context/arrays.cpp',
  'context/attributes.cpp',
  'context/background_runner.cpp',
  'context/callbacks.cpp',
  'context/conditional_nodes.cpp',
  'context/contexts.cpp',
  'context/control.cpp',
  'context/device_attributes.cpp',
  'context/device_runtime.cpp',
  'context/device_settings.cpp',
  'context/doubts.cpp',
  'context/entry.cpp',
  'context/executable.cpp',
  'context/gate.cpp',
  'context/graph.cpp',
  'context/graph_rules.cpp',
  'context/grid_barrier.cpp',
  'context/heartbeat.cpp',
  'context/kernel_facts.cpp',
  'context/launch_limits.cpp',
  'context/launches.cpp',
  'context/memory.cpp',
  'context/misled_host.cpp',
  'context/module_image.cpp',
  'context/modules.cpp',
  'context/pools.cpp',
  'context/process_life.cpp',
  'context/reporter.cpp',
  'context/streams.cpp',
  'context/texture_objects.cpp',
  'context/transfers.cpp',
  'context/user_objects.cpp',
  'context/virtual_memory.cpp',
  'context/work_queue.cpp',
  'cudart/api.cpp',
  'cudart/arrays.cpp',
  'cudart/copies.cpp',
  'cudart/device.cpp',
  'cudart/errors.cpp',
  'cudart/events.cpp',
  'cudart/functions.cpp',
  'cudart/graph_nodes.cpp',
  'cudart/graphs.cpp',
  'cudart/launches.cpp',
  'cudart/memory.cpp',
  'cudart/node_recipes.cpp',
  'cudart/parameters.cpp',
  'cudart/pools.cpp',
  'cudart/properties.cpp',
  'cudart/registration.cpp',
  'cudart/streams.cpp',
  'cudart/textures.cpp',
  'cudart/user_objects.cpp',
  'cudart12/functions.cpp',
  'cudart12/properties.cpp',
  'host_watch/callback_watch.cpp',
  'host_watch/crash_handler.cpp',
  'host_watch/edge_watch.cpp',
  'host_watch/fault_handler.cpp',
  'host_watch/host_watch.cpp',
  'host_watch/machine_code.cpp',
  'host_watch/page_guard.cpp',
  'host_watch/signals.cpp',
  'host_watch/sleeps.cpp',
  'host_watch/system_calls.cpp',
  'host_watch/unwritten_pages.cpp',
  'host_watch/unwritten_watch.cpp',
  'host_watch/x86_decoder.cpp',
  'python/operands.cpp',
)

# The time goes into running kernels, not into these calls, so they are built for a quick build.
# The stubs declare every call in a way of their own, so they cannot share a translation unit.
cpu_runtime_objects = []
foreach name, part : {
  'runtime': [cpu_runtime_sources, ['unity_size=40']],
  'driver': [driver_sources, []],
  'exports': [[generated_exports, driver_exports], ['unity=off']],
}
  cpu_runtime_objects += static_library('heisen-cpu-' + name, part[0],
    cpp_args: ['-DCUDA_ENABLE_DEPRECATED', '-fno-semantic-interposition'],
    dependencies: [core_dep, toolkit_headers_dep], pic: true,
    override_options: ['optimization=1'] + part[1]).extract_all_objects(recursive: false)
endforeach

# With the real runtime's SONAME, a preloaded copy meets the program's need for it.
cpu_backend = shared_module('heisen-cpu', objects: [cpu_runtime_objects, cublas_objects, jit_wrappers],
  dependencies: [detectors_dep, common_dep, jit_dep, loading_dep],
  link_args: ['-Wl,-soname,libcudart.so.13', '-Wl,--exclude-libs,ALL', '-Wl,-Bsymbolic-functions', '-Wl,-z,defs',
    '-Wl,--version-script=' + meson.current_source_dir() / 'cudart/exports.map'],
  link_depends: 'cudart/exports.map', install: true, install_dir: support_dir)

subdir('attach')
