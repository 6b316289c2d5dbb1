stored_define = '-DSTORED_FOLDER="@0@/"'.format(meson.current_source_dir() / 'stored')
test('reports', executable('reports-test', 'sources_test.cpp', 'stored_test.cpp', 'text_test.cpp',
  cpp_args: stored_define, dependencies: [test_dep, report_dep], override_options: test_options), suite: 'host')

report_subject = custom_target(input: 'subject.cu', output: 'subject',
  command: [nvcc, nvcc_werror, '-arch=sm_75', '-g', '-lineinfo', '-cudart=shared', '@INPUT@', '-o', '@OUTPUT@'])
sharing_test = executable('sharing-test', 'recipes_test.cpp', 'shards_test.cpp',
  cpp_args: ['-DHAS_CMAKE=@0@'.format(find_program('cmake', required: false).found()),
             '-DHAS_MPIRUN=@0@'.format(find_program('mpirun.openmpi', required: false).found())],
  dependencies: [shell_dep, heisen_dep], override_options: test_options, build_by_default: false)
foreach name : ['recipes', 'shards']
  test(name, sharing_test, args: '--source-file=*@0@_test*'.format(name),
    depends: [runner, runner_parts, plugins, report_subject], suite: 'cpu', timeout: 600)
endforeach

# These read the reports with parsers that owe nothing to their writer.
foreach name : ['formats', 'browser']
  test('report-' + name, find_program('python3'), args: ['-B', files(name + '_test.py')],
    env: {'RUNNER': runner.full_path()}, depends: runner, suite: 'cpu', timeout: 300)
endforeach
