stored_define = '-DSTORED_FOLDER="@0@/"'.format(meson.current_source_dir() / 'stored')
test('reports', executable('reports-test', 'stored_test.cpp', 'text_test.cpp',
  cpp_args: stored_define, dependencies: [test_dep, shards_dep], override_options: test_options), suite: 'host')

report_subject = custom_target(input: 'subject.cu', output: 'subject',
  command: [nvcc, nvcc_werror, '-arch=sm_75', '-g', '-lineinfo', '-cudart=shared', '@INPUT@', '-o', '@OUTPUT@'])

# These read the reports with parsers that owe nothing to their writer.
foreach name : ['formats', 'browser']
  test('report-' + name, find_program('python3'), args: ['-B', files(name + '_test.py')],
    env: {'RUNNER': runner.full_path()}, depends: runner, suite: 'cpu', timeout: 300)
endforeach

report_bugs = {}
foreach name, flag : {'bugs': '-lineinfo', 'bugs-debug': '-G'}
  report_bugs += {name: custom_target(input: 'bugs.cu', output: name,
    command: [nvcc, nvcc_werror, '-arch=compute_75', '-g', flag, '-cudart=shared', '@INPUT@', '-o', '@OUTPUT@'])}
endforeach
test('report-messages', find_program('python3'), args: ['-B', files('messages_test.py')],
  env: {'RUNNER': runner.full_path(), 'BUGS': report_bugs['bugs'].full_path(),
    'BUGS_DEBUG': report_bugs['bugs-debug'].full_path()},
  depends: [runner, report_bugs['bugs'], report_bugs['bugs-debug']], suite: 'cpu', timeout: 300)
