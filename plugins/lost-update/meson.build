scenarios += {'lost-update': {'source': files('lost_update.cu'), 'readme': files('README.md')}}
