long_run = custom_target(input: 'long_run.cu', output: 'long-run',
  command: [nvcc, nvcc_werror, subject_flags, '-arch=sm_90', '-O2', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
benchmark('mirror-cost', find_program('mirror_cost.py'), args: [runner, long_run],
  depends: runner_parts, suite: 'gpu', timeout: 300)
