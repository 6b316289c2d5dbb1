scenarios += {'float-atomic-order': {'source': files('float_atomic_order.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
