project('heisenlab', 'cpp', 'cuda',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'optimization=2', 'debug=false'])

cpp = meson.get_compiler('cpp')
nvcc = find_program('nvcc')

fmt_dep = dependency('fmt')
json_dep = dependency('nlohmann_json')
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)

subdir('core')
subdir('tests')
