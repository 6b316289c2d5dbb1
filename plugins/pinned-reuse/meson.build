scenarios += {'pinned-reuse': {'source': files('pinned_reuse.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
