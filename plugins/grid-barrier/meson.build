scenarios += {'grid-barrier': {'source': files('grid_barrier.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
