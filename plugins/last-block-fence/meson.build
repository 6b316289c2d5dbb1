scenarios += {'last-block-fence': {'source': files('last_block_fence.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
