scenarios += {'stale-graph-pointer': {'source': files('stale_graph_pointer.cu'), 'readme': files('README.md')}}
