scenarios += {'printf-heisenbug': {'source': files('printf_heisenbug.cu'), 'readme': files('README.md')}}
