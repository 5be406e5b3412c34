ops_lib = static_library(
  'nnsl-ops',
  'activation.cc',
  'arguments.cc',
  'concatenation.cc',
  'control_flow.cc',
  'convolution.cc',
  'definition.cc',
  'detection.cc',
  'elementwise.cc',
  'extension.cc',
  'fixed_point.cc',
  'fixed_point_cell.cc',
  'image.cc',
  'lookup.cc',
  'matmul.cc',
  'normalization.cc',
  'operation.cc',
  'padding.cc',
  'pooling.cc',
  'random.cc',
  'recurrent.cc',
  'recurrent_definitions.cc',
  'reduction.cc',
  'region.cc',
  'region_geometry.cc',
  'reshape.cc',
  'resize.cc',
  'signature.cc',
  'slice.cc',
  'slots.cc',
  'transpose.cc',
  'weights.cc',
  cpp_args: vectorise_args,
  dependencies: graph_dep,
)
ops_dep = declare_dependency(link_with: ops_lib, dependencies: graph_dep)

if get_option('tests')
  examples_lib = static_library(
    'nnsl-examples',
    'examples/arithmetic_examples.cc',
    'examples/detection_examples.cc',
    'examples/example.cc',
    'examples/example_graph.cc',
    'examples/layer_examples.cc',
    'examples/movement_examples.cc',
    'examples/recurrent_examples.cc',
    dependencies: ops_dep,
    override_options: test_options,
  )
  examples_dep = declare_dependency(link_with: examples_lib, dependencies: ops_dep)

  test(
    'ops',
    executable(
      'ops_test',
      'definition_test.cc',
      'fixed_point_test.cc',
      'operation_test.cc',
      dependencies: [examples_dep, gtest_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
  )
endif
