ptx_needs = [core_dep, os_dep, dependency('libzstd'), dependency('liblz4')]
ptx_dep = declare_dependency(
  link_with: static_library('heisen-ptx',
    'access.cpp', 'cubin.cpp', 'cubin_lines.cpp', 'dwarf.cpp', 'fat_binary.cpp', 'image.cpp',
    'inlined_functions.cpp', 'modifiers.cpp', 'module.cpp', 'parse.cpp',
    'parse_operand.cpp', 'parse_variable.cpp', 'print.cpp', 'scanner.cpp', 'source_map.cpp',
    dependencies: ptx_needs, pic: true, gnu_symbol_visibility: 'hidden'),
  dependencies: ptx_needs)
