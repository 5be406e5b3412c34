# `meson test --benchmark --verbose NAME` builds and runs one.
benchmark_dep = dependency('benchmark', include_type: 'system')

benchmark(
  'isolation',
  executable(
    'isolation_benchmark',
    'isolation_benchmark.cc',
    dependencies: [benchmark_dep, sl_dep],
    build_by_default: false,
  ),
  depends: [isolation_targets, plugins],
  env: test_env,
)
