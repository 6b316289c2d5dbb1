# cp.async needs compute_80. Older cards take the usual code, in which the copy is an ordinary one.
scenarios += {'async-copy-wait': {'source': files('async_copy_wait.cu'), 'readme': files('README.md'),
  'flags': thrust_on_host + ['-gencode=arch=compute_80,code=compute_80']}}
