public_includes = include_directories('include')
# A subproject may get its parent's optimisation level, and an unoptimised executor is far too slow.
speed_args = meson.is_subproject() and get_option('optimization') in ['0', 'g'] ? ['-O2', '-g0'] : []
core_dep = declare_dependency(include_directories: [public_includes, include_directories('.')],
  compile_args: speed_args, dependencies: [fmt_dep, threads_dep])

# Each folder uses only those above it.
subdir('support')
subdir('findings')
subdir('protocol')
subdir('ptx')
subdir('backends')
subdir('report')
subdir('engine')

# What the library starts or preloads, for tests to depend on.
runner_parts = [worker, keeper, scout, gpu_backend, cpu_backend, driver_name, hollow_runtime, python_folder]

# A wheel holds no symbolic links, so there the file must have the SONAME.
library_version = get_option('wheel') ? {} : {'version': '1.0.0'}
exports = meson.current_source_dir() / 'libheisen.map'
heisen_lib = shared_library('heisen', 'engine/invocation.cpp',
  link_whole: [scenarios_lib, programs_lib, shards_lib, search_lib, launch_lib, flags_lib,
               report_lib, protocol_lib, findings_lib, archive_lib, os_lib],
  dependencies: [ptx_dep, findings_needs], kwargs: library_version, soversion: 1, install: true,
  link_args: '-Wl,--version-script=' + exports,
  # Another project's tests cannot name those parts, so there the library brings them.
  link_depends: [exports, meson.is_subproject() ? custom_target(output: 'parts-built', depends: runner_parts, command: ['touch', '@OUTPUT@']) : []])
heisen_dep = declare_dependency(link_with: heisen_lib, include_directories: public_includes)
# Only within one folder does a wheel know the way from one of its files to another.
install_subdir('include/heisen', install_dir: get_option('wheel') ? support_dir / 'include' : get_option('includedir'))
subdir('pkgconfig')
