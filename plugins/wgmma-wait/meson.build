scenarios += {'wgmma-wait': {'source': files('wgmma_wait.cu'), 'readme': files('README.md'),
  'ptx': 'compute_90a'}}
