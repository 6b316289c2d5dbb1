benchmark('watch-cost', find_program('watch_cost.py'),
  args: [runner, custom_target(input: 'workloads.cu', output: 'workloads',
    command: [nvcc, subject_flags, '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])],
  depends: runner_parts, suite: 'gpu', timeout: 600)
