subject_flags = ['-std=c++20', '-g', '-cudart', 'shared', '-Xlinker', '-rpath=' + toolkit_lib]
subjects = []
subjects_ptx = []
foreach name, flag : {'subjects': '-lineinfo', 'subjects-debug': '-G'}
  subjects += custom_target(input: 'subjects.cu', output: name,
    command: [nvcc, nvcc_werror, subject_flags, '-arch=sm_80', flag, '@INPUT@', '-o', '@OUTPUT@'])
  subjects_ptx += custom_target(input: 'subjects.cu', output: name + '.ptx',
    command: [nvcc, nvcc_werror, subject_flags, '-arch=sm_80', flag, '-ptx', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
static_subjects = custom_target(input: 'subjects.cu', output: 'subjects-static',
  command: [nvcc, nvcc_werror, '-std=c++20', '-g', '-arch=sm_80', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
stripped_subjects = custom_target(input: static_subjects, output: 'subjects-stripped',
  command: [find_program('strip'), '@INPUT@', '-o', '@OUTPUT@'])
mirrored = custom_target(input: 'mirrored.cu', output: 'mirrored',
  command: [nvcc, nvcc_werror, subject_flags, '-arch=compute_80', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
by_driver = [executable('by-driver', 'by_driver.cpp', dependencies: [os_dep, dl_dep, toolkit_headers_dep],
  override_options: test_options, build_by_default: false)]
foreach form, architecture : {'ptx': 'sm_75', 'fatbin': 'sm_75', 'cubin': 'sm_90'}
  by_driver += custom_target(input: 'by_driver.cu', output: 'by-driver.' + form,
    command: [nvcc, nvcc_werror, '-' + form, '-arch=' + architecture, '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
hopper = custom_target(input: 'hopper.cu', output: 'hopper',
  command: [nvcc, nvcc_werror, subject_flags, '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
hopper_without_ptx = custom_target(input: 'hopper.cu', output: 'hopper-without-ptx',
  command: [nvcc, nvcc_werror, subject_flags, '-gencode=arch=compute_90a,code=sm_90a', '@INPUT@', '-o', '@OUTPUT@'])
hazards = custom_target(input: 'hazards.cu', output: 'hazards',
  command: [nvcc, nvcc_werror, subject_flags, '-gencode=arch=compute_90a,code=compute_90a', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'])
# A toolkit need not have cuBLAS.
blas = []
if fs.exists(toolkit_target / 'include/cublas_v2.h') and fs.exists(toolkit_lib / 'libcublas.so')
  blas += custom_target(input: 'blas.cu', output: 'blas',
    command: [nvcc, nvcc_werror, subject_flags, '-arch=sm_80', '-lineinfo', '@INPUT@', '-lcublas', '-o', '@OUTPUT@'])
endif
driver_on_cpu = shared_module('driver-on-cpu', 'driver_on_cpu.cpp',
  dependencies: [ptx_dep, dl_dep, toolkit_headers_dep], override_options: test_options, build_by_default: false)

subject_paths = []
foreach macro, path : {
  'PTXAS': find_program(toolkit / 'bin/ptxas', 'ptxas').full_path(),
  'CORPUS': fs.parent(corpus[0].full_path()),
  'CORPUS_SOURCES': meson.current_source_dir() / '../../corpus',
  'BLAS': blas.length() > 0 ? blas[0].full_path() : '',
  'HAZARDS': hazards.full_path(),
  'HAZARDS_SOURCE': meson.current_source_dir() / 'hazards.cu',
  'HOPPER': hopper.full_path(),
  'HOPPER_WITHOUT_PTX': hopper_without_ptx.full_path(),
  'MIRRORED': mirrored.full_path(),
  'MIRRORED_SOURCE': meson.current_source_dir() / 'mirrored.cu',
  'SUBJECTS': subjects[0].full_path(),
  'SUBJECTS_STATIC': static_subjects.full_path(),
  'SUBJECTS_STRIPPED': stripped_subjects.full_path(),
  'BY_DRIVER': by_driver[0].full_path(),
  'SUBJECTS_DEBUG': subjects[1].full_path(),
  'SUBJECTS_PTX': subjects_ptx[0].full_path(),
  'SUBJECTS_DEBUG_PTX': subjects_ptx[1].full_path(),
  'SUBJECTS_SOURCE': meson.current_source_dir() / 'subjects.cu',
}
  subject_paths += '-D@0@="@1@"'.format(macro, path)
endforeach

test('plans-and-passes',
  executable('passes-test', 'plan_test.cpp', 'rewrite_test.cpp', cpp_args: subject_paths,
    dependencies: [test_dep, passes_dep, search_dep], override_options: test_options, build_by_default: false),
  depends: subjects_ptx, suite: 'host', timeout: 300)

# The loader splits LD_PRELOAD at spaces, so the libraries are named from the top of the build tree.
test('rewritten-on-cpu',
  executable('on-cpu-test', 'on_cpu_test.cpp', 'mirror_test.cpp', cpp_args: [subject_paths,
      '-DPRELOADS="core/backends/gpu/libheisen-gpu.so tests/backends/gpu/libdriver-on-cpu.so core/backends/cpu/libheisen-cpu.so"'],
    link_with: programs_lib, dependencies: [test_dep, protocol_dep, mirror_dep], override_options: test_options, build_by_default: false),
  workdir: meson.project_build_root(), depends: [subjects, hazards, mirrored, corpus, driver_on_cpu, runner_parts], suite: 'cpu', timeout: 300)

on_gpu_test = executable('on-gpu-test', 'on_gpu_test.cpp', cpp_args: subject_paths,
  dependencies: [shell_dep, heisen_dep], override_options: test_options, build_by_default: false)
foreach name, cases : {'gpu': '--test-suite-exclude=hopper', 'hopper': '--test-suite=hopper'}
  test('provocation-on-' + name, on_gpu_test, args: cases, suite: 'gpu', is_parallel: false, timeout: 600,
    depends: [subjects[0], stripped_subjects, by_driver, hazards, mirrored, hopper, hopper_without_ptx, blas, runner, runner_parts])
endforeach
