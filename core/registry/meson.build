registry_lib = static_library('heisen-registry', 'discovery.cpp', 'plugin.cpp', 'validate.cpp',
  cpp_args: '-DBOOST_DLL_USE_STD_FS', dependencies: [loader_dep, boost_dep], pic: true)
registry_dep = declare_dependency(link_with: registry_lib, dependencies: loader_dep)
