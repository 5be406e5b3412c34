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

# Lavapipe fills new memory with a pattern, so that a read of what nothing wrote shows.
vulkan_env = test_env + {'NNSL_VULKAN_VALIDATION': '1', 'LVP_POISON_MEMORY': '1'}
# With four lanes in a subgroup it has no cooperative matrices, and compiles in half the time.
narrow_vulkan_env = vulkan_env + {'LP_NATIVE_VECTOR_WIDTH': '128'}
checked_vulkan_env = narrow_vulkan_env + {'NNSL_VULKAN_CHECK_BOUNDS': '1'}
vulkan_test_settings = {'depends': [plugins, imitations, nnsl_cli], 'timeout': 240}

test(
  'vulkan-units',
  executable(
    'units_test',
    '../compiler/patches_test.cc',
    '../compiler/plan_test.cc',
    '../compiler/tiling_test.cc',
    '../gpu/driver_use_test.cc',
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
    'opaque_memory_test.cc',
    'pipeline_test.cc',
    dependencies: [conformance_dep, gtest_dep, imitations_dep, producer_dep, vulkan_plugin_dep],
    override_options: test_options,
  ),
  env: vulkan_env,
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
  env: narrow_vulkan_env,
  protocol: 'gtest',
  kwargs: vulkan_test_settings,
)

test(
  'vulkan-values',
  api_load_test,
  args: '--gtest_filter=ValuesTest.*/vulkan',
  env: checked_vulkan_env,
  protocol: 'gtest',
  kwargs: vulkan_test_settings,
)

test(
  'vulkan-networks',
  pytest,
  args: files('network_test.py'),
  env: narrow_vulkan_env + {'NNSL_PROGRAM': nnsl_cli.full_path()},
  protocol: 'gtest',
  kwargs: vulkan_test_settings,
)

test('vulkan-example', vulkan_example, env: vulkan_env, kwargs: vulkan_test_settings)
