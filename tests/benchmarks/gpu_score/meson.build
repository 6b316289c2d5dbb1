benchmark('gpu-score', find_program('gpu_score.py'), args: [runner, fs.parent(corpus[0].full_path())],
  depends: [corpus, runner_parts], suite: 'gpu', timeout: 1800)
benchmark('mirror-score', find_program('gpu_score.py'), args: [runner, fs.parent(corpus[0].full_path()), '--runs', '1'],
  depends: [corpus, runner_parts], suite: 'gpu', timeout: 600)
