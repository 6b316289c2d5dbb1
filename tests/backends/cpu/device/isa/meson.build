isa_recording = static_library('isa-recording', 'recording.cpp',
  cpp_args: '-DHEISEN_RECORDING="@0@"'.format(meson.current_source_dir() / 'recorded' / 'instructions.zst'),
  dependencies: [test_dep, ptx_dep], override_options: test_options)

test('instructions', executable('instructions-test', 'operation_test.cpp', 'recorded_test.cpp', 'tolerance.cpp',
  link_with: isa_recording, dependencies: [test_dep, isa_dep], override_options: test_options),
  suite: 'host', timeout: 180)

benchmark('instruction-rows', executable('instruction-rows', 'benchmark.cpp', link_with: isa_recording,
  dependencies: [test_dep.partial_dependency(includes: true), isa_dep], build_by_default: false))

isa_answers = custom_target('isa-answers', input: 'programs/answers.cu', output: 'answers', depfile: 'answers.d',
  command: [nvcc, nvcc_werror, '-std=c++20', '-arch=compute_90', '-lineinfo', '-cudart=shared', '-MD', '-MF', '@DEPFILE@',
    '@INPUT@', '-o', '@OUTPUT@'])
hopper_answers = custom_target('hopper-answers', input: 'programs/hopper_answers.cu', output: 'hopper_answers',
  depfile: 'hopper_answers.d', command: [nvcc, nvcc_werror, '-std=c++20', '--extended-lambda', '-O1',
    '-gencode=arch=compute_90a,code=compute_90a', '-lineinfo', '-cudart=shared', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])
foreach part : ['matrix-moves', 'mma', 'wmma', 'wgmma', 'tensor-copies', 'bulk-reductions']
  test('answers-' + part, find_program('compare-answers.sh'), args: [runner, hopper_answers, part],
    depends: [cpu_backend, scout], suite: 'cpu')
endforeach
foreach part : ['integer-atomics', 'float-atomics', 'vector-atomics', 'loads-and-stores', 'shuffles', 'votes',
    'barrier-reductions', 'printf']
  test('answers-' + part, find_program('compare-answers.sh'), args: [runner, isa_answers, part],
    depends: [cpu_backend, scout], suite: 'cpu')
endforeach

texture_answers = custom_target('texture-answers', input: 'programs/texture_answers.cu', output: 'texture_answers',
  command: [nvcc, nvcc_werror, '-std=c++20', '-arch=compute_90', '-lineinfo', '-cudart=shared', '@INPUT@', '-o', '@OUTPUT@'])
test('answers-textures', find_program('compare-answers.sh'), args: [runner, texture_answers, 'textures'],
  depends: [cpu_backend, scout], suite: 'cpu')
