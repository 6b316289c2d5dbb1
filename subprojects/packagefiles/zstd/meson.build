project('zstd', 'c', version: '1.5.4')
sources = []
foreach folder, names : {
  'common': ['debug', 'entropy_common', 'error_private', 'fse_decompress', 'pool', 'threading', 'xxhash', 'zstd_common'],
  'compress': ['fse_compress', 'hist', 'huf_compress', 'zstd_compress', 'zstd_compress_literals',
    'zstd_compress_sequences', 'zstd_compress_superblock', 'zstd_double_fast', 'zstd_fast', 'zstd_lazy', 'zstd_ldm',
    'zstd_opt'],
  'decompress': ['huf_decompress', 'zstd_ddict', 'zstd_decompress', 'zstd_decompress_block'],
}
  foreach name : names
    sources += 'lib' / folder / name + '.c'
  endforeach
endforeach
zstd_dep = declare_dependency(include_directories: include_directories('lib', is_system: true),
  link_with: static_library('zstd', sources, c_args: '-DZSTD_DISABLE_ASM', pic: true))
