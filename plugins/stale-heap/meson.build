scenarios += {'stale-heap': {'source': files('stale_heap.cu'), 'readme': files('README.md')}}
