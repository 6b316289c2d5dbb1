cpu_speed_kernels = custom_target(input: 'kernels.cu', output: 'kernels',
  command: [compile_program, nvcc_werror, '-arch=sm_90', '-lineinfo'])
benchmark('cpu-speed', find_program('cpu_speed.py'),
  args: [runner, cpu_speed_kernels, corpus_by_name['thrust_scan']],
  depends: runner_parts, suite: 'cpu', timeout: 600)

benchmark('versus-oclgrind', find_program('versus_oclgrind.py'), args: [runner, workloads],
  depends: runner_parts, suite: 'cpu', timeout: 900)

half_gemm = custom_target(input: 'half_gemm.cu', output: 'half_gemm',
  command: [compile_program, nvcc_werror, '-O2', '-arch=sm_90', '-lineinfo'])
benchmark('tensor-cores', find_program('tensor_cores.py'), args: [runner, workloads, half_gemm],
  depends: runner_parts, suite: 'cpu', timeout: 300)

host_loops = []
foreach name, flags : {'plain': [], 'sanitized': ['-fsanitize=thread']}
  host_loops += executable('matmul-' + name, 'matmul_host.cpp', cpp_args: flags, link_args: flags,
    override_options: ['optimization=2', 'b_sanitize=none'], build_by_default: false)
endforeach
benchmark('versus-host', find_program('versus_host.py'), args: [runner, workloads, host_loops],
  depends: runner_parts, suite: 'cpu', timeout: 300)
