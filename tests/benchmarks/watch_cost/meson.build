workloads = custom_target(input: 'workloads.cu', output: 'workloads',
  command: [nvcc, nvcc_werror, subject_flags, '-O2', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
benchmark('watch-cost', find_program('watch_cost.py'), args: [runner, workloads],
  depends: runner_parts, suite: 'gpu', timeout: 600)
