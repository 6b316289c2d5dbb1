scenarios += {'device-assert': {'source': files('device_assert.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host}}
