# One target, so that the proxy, the host and the tests share the generated code.
isolation_protocol = custom_target(
  input: 'protocol.proto',
  output: ['protocol.pb.cc', 'protocol.pb.h'],
  command: [
    find_program('protoc', native: true),
    '--proto_path=@CURRENT_SOURCE_DIR@',
    '--cpp_out=lite:@OUTDIR@',
    '@INPUT@',
  ],
)
isolation_deps = [host_dep, protobuf_dep]
isolation_lib = static_library(
  'nnsl-isolation',
  'channel.cc',
  'encoding.cc',
  'proxy/replies.cc',
  'shared_memory.cc',
  isolation_protocol,
  dependencies: isolation_deps,
)
isolation_dep = declare_dependency(
  link_with: isolation_lib,
  sources: isolation_protocol[1],
  dependencies: isolation_deps,
)

proxy_map = meson.current_source_dir() / 'proxy' / 'proxy.map'
isolation_install = {'install': true, 'install_dir': plugin_install_dir / 'isolation'}
isolation_proxy = shared_module(
  'proxy',
  'proxy/driver.cc',
  'proxy/process.cc',
  'proxy/remote_memory.cc',
  'proxy/remote_program.cc',
  'proxy/spawn.cc',
  dependencies: [isolation_dep, sdk_dep],
  name_prefix: '',
  link_args: ['-Wl,--version-script=' + proxy_map, '-Wl,-z,nodelete'],
  link_depends: proxy_map,
  kwargs: isolation_install,
)
isolation_host = executable(
  'nnsl-driver-host',
  'host/main.cc',
  'host/service.cc',
  dependencies: isolation_dep,
  kwargs: isolation_install,
)
# What a test that sets NNSL_ISOLATE depends on.
isolation_targets = [isolation_proxy, isolation_host]

# The two programs are tested together in testing/plugins, with drivers that misbehave.
if get_option('tests')
  test(
    'isolation-messages',
    executable(
      'isolation_test',
      'channel_test.cc',
      'proxy/replies_test.cc',
      dependencies: [isolation_dep, gtest_dep],
      override_options: test_options,
    ),
    protocol: 'gtest',
  )
endif
