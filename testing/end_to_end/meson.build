end_to_end_args = [
  '-DSANITIZED=@0@'.format(get_option('b_sanitize') != 'none'),
  '-DLIBRARY_FILE="@0@"'.format(sl_lib.full_path()),
  '-DEXAMPLE_PLUGIN_DIR="@0@"'.format(example_plugin_dir),
  '-DTEST_PLUGIN_DIR="@0@"'.format(test_plugin_dir),
]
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
end_to_end_kwargs = {
  'depends': [sl_lib, plugins, example_plugins, test_plugins],
  # Where an operation runs depends on the number of threads.
  'env': test_env + {'NNSL_THREADS': '2'},
  'protocol': 'gtest',
  'timeout': 300,
}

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
  kwargs: end_to_end_kwargs,
)

test(
  'api-dma-buf',
  executable(
    'dma_buf_test',
    'dma_buf_test.cc',
    dependencies: [fixture_dep, absl_dep],
    export_dynamic: true,
    override_options: test_options,
  ),
  kwargs: end_to_end_kwargs,
)

api_load_test = executable(
  'api_load_test',
  'example_model.cc',
  'extremes_test.cc',
  'load_test.cc',
  'operations_test.cc',
  'primitive_test.cc',
  'shortage_test.cc',
  'values_test.cc',
  '../conformance/rules/guarded_buffer.cc',
  cpp_args: '-DOPERATIONS_PAGE="@0@"'.format(meson.project_source_root() / 'docs/operations.md'),
  dependencies: [fixture_dep, examples_dep],
  override_options: test_options,
)
foreach name, filter : {
  'api-load': 'LoadTest.*',
  'api-operations': 'OperationsTest.*',
  'api-shortage': 'ShortageTest.*:LimitDeathTest.*:PrimitiveTest.*',
  'api-values': 'ValuesTest.*:ExtremesTest.*:-*/vulkan',
}
  test(name, api_load_test, args: '--gtest_filter=' + filter, kwargs: end_to_end_kwargs)
endforeach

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
