project('heisenlab', 'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'optimization=2', 'debug=false'])

fs = import('fs')
cpp = meson.get_compiler('cpp')
nvcc = get_option('nvcc') != '' ? find_program(get_option('nvcc')) : find_program('nvcc', '/usr/local/cuda/bin/nvcc')
if not run_command(nvcc, '--version', check: true).stdout().contains('release 13.')
  error(nvcc.full_path(), 'is not of CUDA 13. Name one that is with -Dnvcc=PATH, or let scripts/run find or fetch one.')
endif

# System packages come first; the wrap files in subprojects/ are the fallback.
fmt_dep = dependency('fmt')
json_dep = dependency('nlohmann_json')
cli11_dep = dependency('CLI11')
threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)
# Only Boost's headers are needed, and Meson's own search wants its libraries too.
boost_dep = declare_dependency()
if not cpp.has_header('boost/dll/shared_library.hpp')
  boost_dep = subproject('boost').get_variable('boost_dep')
endif

toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
toolkit_target = toolkit / 'targets' / (host_machine.cpu_family() == 'aarch64' ? 'sbsa' : 'x86_64') + '-linux'
if not fs.exists(toolkit_target / 'include/cuda_runtime_api.h')
  toolkit_target = toolkit
endif
toolkit_lib = toolkit_target / (fs.is_dir(toolkit_target / 'lib64') ? 'lib64' : 'lib')
toolkit_headers_dep = declare_dependency(compile_args: toolkit_target == '/usr' ? [] : ['-isystem', toolkit_target / 'include'])
toolkit_runtime_dep = declare_dependency(
  dependencies: [toolkit_headers_dep, cpp.find_library('cudart', dirs: toolkit_lib, static: false)])

# Meson's own rule for .cu files records no header dependencies in version 1.0, so nvcc is called
# directly. The objects hold compute_75 PTX, which the CPU back end and every later GPU can take.
# The source's full path lets an installed plugin quote its host lines.
plugin_nvcc_basics = ['-lineinfo', '--extended-lambda', '-Xcompiler=-fvisibility=hidden']
plugin_nvcc_flags = ['-std=c++20', '-arch=sm_75'] + plugin_nvcc_basics
nvcc_werror = get_option('werror') ? ['--Werror=all-warnings', '-Xcompiler=-Werror'] : []
cuda_object_arguments = nvcc_werror + ['-O1', '-Xcompiler=-fPIC,-g1,-Wall,-Wextra',
  '-I' + meson.current_source_dir() / 'core/include',
  '@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', meson.global_build_root() + '/@INPUT@', '-o', '@OUTPUT@']
cuda_object = generator(nvcc, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
  arguments: plugin_nvcc_flags + cuda_object_arguments)

version_define = '-DHEISEN_VERSION="@0@"'.format(meson.project_version())
# The back ends, the worker and the plugins. The library finds them relative to itself.
support_dir = get_option('libdir') / 'heisenlab'

subdir('python')
subdir('core')
plugins = []
if get_option('scenarios').disable_auto_if(meson.is_subproject()).allowed()
  subdir('plugins')
endif
subdir('apps/scenario-runner')
alias_target('runner', runner, runner_parts, plugins)
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
endif
