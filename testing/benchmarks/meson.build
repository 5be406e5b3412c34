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

benchmark(
  'overhead',
  executable(
    'overhead_benchmark',
    'overhead_benchmark.cc',
    dependencies: [benchmark_dep, allocations_dep, sl_dep],
    build_by_default: false,
  ),
  depends: plugins,
  env: test_env,
  timeout: 0,
)

floors_benchmark = executable(
  'floors_benchmark',
  'floors/floors_benchmark.cc',
  'floors/workloads.cc',
  dependencies: [conformance_dep, sl_dep],
  build_by_default: false,
)
alias_target('floors', floors_benchmark, plugins)

repeated = [
  '--benchmark_repetitions=10',
  '--benchmark_min_time=0.05s',
  '--benchmark_enable_random_interleaving',
  '--benchmark_display_aggregates_only',
]

benchmark(
  'forms',
  executable(
    'forms_benchmark',
    'forms_benchmark.cc',
    include_directories: source_root,
    dependencies: [benchmark_dep, sl_dep],
    build_by_default: false,
  ),
  depends: plugins,
  env: test_env,
)

# These time the demo's model, and any more .tflite files that `--test-args` names.
foreach name : ['partition', 'ways']
  benchmark(
    name,
    executable(
      name + '_benchmark',
      name + '_benchmark.cc',
      include_directories: source_root,
      dependencies: [benchmark_dep, session_dep, threads_dep],
      build_by_default: false,
    ),
    args: [name == 'partition' ? repeated : [], meson.project_source_root() / 'clients/cli/demo/digits.tflite'],
    depends: [plugins, test_plugins],
    env: test_env + {
      'NNSL_PLUGIN_PATH': ':'.join(built_plugin_path + (name == 'partition' ? [test_plugin_dir] : [])),
    },
    timeout: 0,
  )
endforeach
