public_includes = include_directories('include')
core_dep = declare_dependency(include_directories: [public_includes, include_directories('.')],
  dependencies: [fmt_dep, threads_dep])

# Each folder uses only those above it.
subdir('os')
subdir('json')
subdir('findings')
subdir('control')
subdir('ptx')

subdir('cpu')
subdir('checks')

subdir('gpu')

subdir('runtime')
