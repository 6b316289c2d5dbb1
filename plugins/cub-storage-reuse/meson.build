scenarios += {'cub-storage-reuse': {'source': files('cub_storage_reuse.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
