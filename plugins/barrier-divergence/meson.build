scenarios += {'barrier-divergence': {'source': files('barrier_divergence.cu'), 'readme': files('README.md')}}
