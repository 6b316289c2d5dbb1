scenarios += {'misaligned-vector': {'source': files('misaligned_vector.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
