scenarios += {'unwritten-padding': {'source': files('unwritten_padding.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
