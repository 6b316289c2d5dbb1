test('findings', executable('findings-test', 'finding_log_test.cpp', 'reading_test.cpp',
  'source_names_test.cpp', 'sources_test.cpp',
  cpp_args: '-g1', dependencies: [test_dep, findings_dep], override_options: test_options), suite: 'host')
