subdir('compiler')

# Since it is installed, Meson puts the static libraries that it uses into the same archive.
sdk_lib = static_library(
  'nnsl-sdk',
  'build_id.cc',
  'driver.cc',
  compiler_sources,
  'thread_job.cc',
  cpp_args: vectorise_args,
  dependencies: [ops_dep, host_dep],
  install: true,
)
sdk_dep = declare_dependency(link_with: sdk_lib, dependencies: ops_dep)

if get_option('tests')
  test(
    'compiler',
    executable(
      'compiler_test',
      'compiler/lowering_test.cc',
      'compiler/memory_plan_test.cc',
      'compiler/passes_test.cc',
      dependencies: [sdk_dep, examples_dep, gtest_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
  )
endif
