imitations = shared_module(
  'imitations',
  'imitations.cc',
  dependencies: vulkan_plugin_dep,
  name_prefix: '',
  link_args: '-Wl,-z,nodelete',
  override_options: test_options,
)
imitations_dep = declare_dependency(
  compile_args: '-DNNSL_VULKAN_IMITATIONS="@0@"'.format(imitations.full_path()),
)

vulkan_test_settings = {
  'env': test_env + {'NNSL_VULKAN_VALIDATION': '1'},
  'depends': [plugins, imitations],
  'timeout': 120,
}

test(
  'vulkan-units',
  executable(
    'units_test',
    '../compiler/tiling_test.cc',
    '../gpu/probe_test.cc',
    dependencies: [gtest_dep, vulkan_plugin_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
)

test(
  'vulkan',
  executable(
    'vulkan_test',
    'execution_test.cc',
    'fault_test.cc',
    'fixture.cc',
    'kernel_test.cc',
    'pipeline_test.cc',
    dependencies: [conformance_dep, gtest_dep, imitations_dep, producer_dep, vulkan_plugin_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
  kwargs: vulkan_test_settings,
)

# The kit forks, so it needs a process that has loaded no driver.
test(
  'vulkan-conformance',
  executable(
    'conformance_test',
    'conformance_test.cc',
    dependencies: [conformance_dep, gtest_dep, imitations_dep, sl_dep],
    override_options: test_options,
  ),
  protocol: 'gtest',
  kwargs: vulkan_test_settings,
)

test('vulkan-example', vulkan_example, kwargs: vulkan_test_settings)
