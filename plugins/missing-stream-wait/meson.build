scenarios += {'missing-stream-wait': {'source': files('missing_stream_wait.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
