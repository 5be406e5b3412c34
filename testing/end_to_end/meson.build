end_to_end_args = [
  '-DLIBRARY_FILE="@0@"'.format(sl_lib.full_path()),
  '-DEXAMPLE_PLUGIN_DIR="@0@"'.format(example_plugin_dir),
  '-DTEST_PLUGIN_DIR="@0@"'.format(test_plugin_dir),
]
allocations_dep = declare_dependency(
  include_directories: source_root,
  link_whole: static_library('allocations', 'allocations.cc', include_directories: source_root),
)
fixture_dep = declare_dependency(
  dependencies: [sl_headers_dep, allocations_dep, gtest_dep, json_dep, threads_dep],
  link_with: static_library(
    'fixture',
    'fixture.cc',
    cpp_args: end_to_end_args,
    include_directories: source_root,
    dependencies: [sl_headers_dep, gtest_dep, json_dep],
    override_options: test_options,
  ),
  compile_args: end_to_end_args,
)

test(
  'api',
  executable(
    'api_test',
    'cache_test.cc',
    'control_flow_test.cc',
    'driver_test.cc',
    'execution_test.cc',
    'fence_test.cc',
    'memory_test.cc',
    'model_test.cc',
    'partition_test.cc',
    dependencies: fixture_dep,
    override_options: test_options,
  ),
  depends: [sl_lib, plugins, example_plugins, test_plugins],
  env: test_env,
  protocol: 'gtest',
  timeout: 60,
)

# The manual's example, cut from its page. It links the library, and so tests the exports.
api_example_source = custom_target(
  input: meson.project_source_root() / 'docs/api.md',
  output: 'api_example.c',
  command: ['sed', '-n', '/^```c$/,/^```$/{//!p}', '@INPUT@'],
  capture: true,
)
test(
  'api-example',
  executable('api_example', api_example_source, dependencies: sl_dep),
  depends: plugins,
  env: test_env,
)
