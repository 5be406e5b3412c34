# Application authors use this one to test their own handling of a driver's failures. It is installed
# in a folder that is not searched unless they say so.
faulty_plugin = shared_module(
  'faulty',
  'faulty/device.cc',
  'faulty/driver.cc',
  'faulty/fault_plan.cc',
  dependencies: [reference_dep, sdk_dep],
  kwargs: installed_plugin_kwargs + {'install_dir': plugin_install_dir / 'testing'},
)

if not get_option('tests')
  subdir_done()
endif

test_plugins = [faulty_plugin]
test_plugin_dir = meson.current_build_dir()
# For a test that finds these and the examples by name.
test_plugin_env = test_env + {
  'NNSL_PLUGIN_PATH': ':'.join(built_plugin_path + [example_plugin_dir, test_plugin_dir]),
}

foreach name, settings : {'alternate': 'kAlternate', 'fast': 'kFast'}
  test_plugins += shared_module(
    name,
    'accelerator.cc',
    cpp_args: '-DACCELERATOR=' + settings,
    dependencies: [reference_dep, sdk_dep],
    kwargs: plugin_kwargs,
  )
endforeach

# What each variant needs besides its name.
variants = {
  'declining': {},
  'frozen': {'include_directories': include_directories('frozen')},
  'missing_dependency': {'link_args': '-Wl,--filter=libnnsl-absent.so'},
  'newer_major': {},
  'newer_minor': {},
  'no_entry': {'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'no_entry.map'},
  'no_hardware': {},
  'repeated_name': {},
}
foreach name, extras : variants
  test_plugins += shared_module(
    name,
    'variant.c',
    c_args: '-DVARIANT="@0@"'.format(name),
    dependencies: [hal_headers_dep, declare_dependency(include_directories: source_root)],
    kwargs: plugin_kwargs + extras,
  )
endforeach

test(
  'plugins',
  executable(
    'plugins_test',
    'drivers_test.cc',
    'proxy_test.cc',
    cpp_args: [
      '-DPROXY_FILE="@0@"'.format(isolation_proxy.full_path()),
      '-DTEST_PLUGIN_DIR="@0@"'.format(test_plugin_dir),
    ],
    dependencies: [host_dep, sl_dep, gtest_dep],
    override_options: test_options,
  ),
  depends: [example_plugins, isolation_targets, plugins, test_plugins],
  env: test_plugin_env,
  protocol: 'gtest',
  timeout: 60,
)
