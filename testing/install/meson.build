built_drivers = []
foreach plugin : plugins
  built_drivers += plugin.name()
endforeach

test(
  'install',
  pytest,
  args: files('install_test.py', 'hosts_test.py'),
  env: {
    'NNSL_BUILD_DIR': meson.global_build_root(),
    'NNSL_BUILT_DRIVERS': ','.join(built_drivers),
    'NNSL_BUNDLE': get_option('bundle').to_string(),
  },
  depends: [example_plugins, faulty_plugin, isolation_targets, nnsl_cli, plugins, java_targets],
  protocol: 'gtest',
  timeout: 180,
)

# Built here only so that they are held to the project's warnings.
executable('client', 'client/client.cc', dependencies: sl_dep, override_options: test_options)
static_library(
  'hosts',
  'hosts/doubler.c',
  'hosts/exit.c',
  'hosts/fork.c',
  'hosts/reload.c',
  dependencies: session_dep,
  override_options: {'unity': 'off'},
)
