scenarios += {'cluster-exit': {'source': files('cluster_exit.cu'), 'readme': files('README.md'),
  'ptx': 'compute_90'}}
