scenarios += {'block-scope-atomic': {'source': files('block_scope_atomic.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
