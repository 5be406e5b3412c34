# The conformance kit. The nnsl command links it, so it is built even without the tests.
conformance_deps = [
  ops_dep,
  host_dep,
  sl_headers_dep,
  protobuf_dep,
  dependency('zlib', include_type: 'system'),
]
conformance_lib = static_library(
  'nnsl-conformance',
  protoc.process('case_file.proto', preserve_path_from: meson.project_source_root()),
  'case.cc',
  'case_execution.cc',
  'case_file.cc',
  'case_model.cc',
  'case_runner.cc',
  'devices.cc',
  'hal_graph.cc',
  'judge.cc',
  'kit.cc',
  'memory_file.cc',
  'modes.cc',
  'oracle.cc',
  'results.cc',
  'supervisor.cc',
  'random/case_builder.cc',
  'random/control_flow_recipes.cc',
  'random/detection_recipes.cc',
  'random/elementwise_recipes.cc',
  'random/extension_recipes.cc',
  'random/image_recipes.cc',
  'random/layers.cc',
  'random/movement_recipes.cc',
  'random/network_recipes.cc',
  'random/random_case.cc',
  'random/recurrent_recipes.cc',
  'random/reduction_recipes.cc',
  'random/shapes.cc',
  'rules/device_checks.cc',
  'rules/execution_checks.cc',
  'rules/guarded_buffer.cc',
  'rules/optional_table_checks.cc',
  'rules/request.cc',
  'rules/rules.cc',
  'rules/subject.cc',
  dependencies: conformance_deps,
  # Its time goes to the drivers, and this compiles in two thirds of the time.
  override_options: {'optimization': '1'},
)
conformance_dep = declare_dependency(
  link_with: [conformance_lib, sl_lib],
  dependencies: conformance_deps,
)

if not get_option('tests')
  subdir_done()
endif

# The kit forks, so its tests load no driver themselves.
conformance_test = executable(
  'conformance_test',
  'case_file_test.cc',
  'driver_test.cc',
  'judge_test.cc',
  'kit_test.cc',
  'random/random_case_test.cc',
  'rules/rules_test.cc',
  include_directories: conformance_lib.private_dir_include(), # Has case_file.pb.h.
  cpp_args: '-DMANUAL_FILE="@0@"'.format(meson.project_source_root() / 'docs/conformance.md'),
  dependencies: [conformance_dep, gtest_dep, sl_dep],
  override_options: test_options,
)

conformance_suites = {'kit': '-Reference.*:*Onednn.*', 'reference': 'Reference.*'}
if is_variable('onednn_plugin')
  conformance_suites += {
    'onednn': '*/Onednn.*/ALL',
    'onednn-avx2': '*/Onednn.*/AVX2',
    'onednn-isolated': 'IsolatedOnednn.*',
  }
endif
foreach name, filter : conformance_suites
  test(
    'conformance-' + name,
    conformance_test,
    args: '--gtest_filter=' + filter,
    depends: [example_plugins, isolation_targets, plugins, test_plugins],
    env: test_plugin_env,
    priority: 1, # They are long, so they start first.
    protocol: 'gtest',
    timeout: 300,
  )
endforeach
