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
