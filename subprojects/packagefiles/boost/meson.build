project('boost', version: '1.83.0')
boost_dep = declare_dependency(include_directories: include_directories('.', is_system: true))
