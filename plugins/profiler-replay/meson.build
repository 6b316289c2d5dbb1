scenarios += {'profiler-replay': {'source': files('profiler_replay.cu'), 'readme': files('README.md')}}
