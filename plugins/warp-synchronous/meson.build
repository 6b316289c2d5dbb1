scenarios += {'warp-synchronous': {'source': files('warp_synchronous.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
