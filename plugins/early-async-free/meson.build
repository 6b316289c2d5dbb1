scenarios += {'early-async-free': {'source': files('early_async_free.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
