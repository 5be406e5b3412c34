# What any process that hosts plugins needs.
host_lib = static_library(
  'nnsl-host',
  'fence.cc',
  'fork.cc',
  'host.cc',
  'log.cc',
  'plugin.cc',
  'thread_count.cc',
  'thread_pool.cc',
  'trace.cc',
  dependencies: [graph_dep, threads_dep, dl_dep, json_dep],
)
host_dep = declare_dependency(link_with: host_lib, dependencies: [graph_dep, threads_dep, dl_dep])

if get_option('tests')
  test(
    'host',
    executable(
      'host_test',
      'host_test.cc',
      dependencies: [host_dep, gtest_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
  )
endif
