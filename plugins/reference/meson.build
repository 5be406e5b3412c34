# Everything but the entry point, so that other plugins of the tests can wrap the device.
reference_lib = static_library(
  'nnsl-reference',
  'box.cc',
  'convolution.cc',
  'detection.cc',
  'device.cc',
  'elementwise.cc',
  'fingerprint.cc',
  'frame.cc',
  'function.cc',
  'kernel.cc',
  'lookup.cc',
  'matmul.cc',
  'movement.cc',
  'normalization.cc',
  'program.cc',
  'quantized_lstm.cc',
  'random.cc',
  'recurrent.cc',
  'reduction.cc',
  'region.cc',
  'resampling.cc',
  'statistics.cc',
  'tensor.cc',
  dependencies: sdk_dep,
)
reference_dep = declare_dependency(link_with: reference_lib, dependencies: sdk_dep)

if get_option('reference').allowed()
  plugins += shared_module(
    'reference',
    'plugin.cc',
    dependencies: reference_dep,
    kwargs: installed_plugin_kwargs,
  )
endif

if get_option('tests')
  test(
    'reference',
    executable(
      'reference_test',
      'device_test.cc',
      'fingerprint_test.cc',
      dependencies: [reference_dep, examples_dep, gtest_dep, threads_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
  )
endif
