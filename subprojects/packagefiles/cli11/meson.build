project('cli11', version: '2.1.2')
cli11_dep = declare_dependency(include_directories: include_directories('include', is_system: true))
