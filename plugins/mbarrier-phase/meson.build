scenarios += {'mbarrier-phase': {'source': files('mbarrier_phase.cu'), 'readme': files('README.md'),
  'ptx': 'compute_90'}}
