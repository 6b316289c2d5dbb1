scenarios += {'proxy-fence': {'source': files('proxy_fence.cu'), 'readme': files('README.md'),
  'ptx': 'compute_90'}}
