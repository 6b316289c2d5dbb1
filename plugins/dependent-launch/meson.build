scenarios += {'dependent-launch': {'source': files('dependent_launch.cu'), 'readme': files('README.md'),
  'ptx': 'compute_90'}}
