scenarios += {'index-overflow': {'source': files('index_overflow.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
