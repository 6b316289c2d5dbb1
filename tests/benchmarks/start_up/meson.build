# The script compiles its Thrust program itself, which spares the ordinary build that time.
benchmark('start-up', find_program('start_up.py'), args: [runner, tally, nvcc.full_path()],
  depends: runner_parts, suite: 'cpu', timeout: 600)
