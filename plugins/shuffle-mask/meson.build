scenarios += {'shuffle-mask': {'source': files('shuffle_mask.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
