replay_dep = declare_dependency(
  link_with: static_library('heisen-replay', 'replay.cpp', dependencies: core_dep, pic: true,
    gnu_symbol_visibility: 'hidden'),
  dependencies: core_dep)

# Wherever the toolkit keeps its headers, nvcc knows: every CUDA file depends on them.
cuda_header_folder = ''
foreach word : run_command(nvcc, '-M', '-x', 'cu', '/dev/null', check: true).stdout().split()
  if word.endswith('/cuda_runtime.h')
    cuda_header_folder = import('fs').parent(word)
  endif
endforeach
cuda_headers_dep = declare_dependency(compile_args: ['-idirafter', cuda_header_folder])

subdir('gpu')
subdir('cpu')
