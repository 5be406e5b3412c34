models_test_args = []
foreach plugin : plugins
  if plugin.name() == 'onednn'
    models_test_args += '-DNNSL_HAS_ONEDNN'
  endif
endforeach

models_test = executable(
  'models_test',
  'importer_test.cc',
  'model_check.cc',
  'operators_test.cc',
  'public_models_test.cc',
  'signals_test.cc',
  'stages_test.cc',
  cpp_args: models_test_args,
  link_with: cli_formats_lib,
  dependencies: [session_dep, model_builder_dep, absl_dep, gtest_dep],
  override_options: test_options,
)
test('models', models_test, protocol: 'gtest', env: test_env, depends: plugins, timeout: 120)

benchmark(
  'session',
  executable(
    'session_benchmark',
    meson.project_source_root() / 'testing/benchmarks/session_benchmark.cc',
    dependencies: [benchmark_dep, session_dep, model_builder_dep],
    build_by_default: false,
  ),
  depends: plugins,
  env: test_env,
)
