through_table = shared_library(
  'through-table',
  'through_table.c',
  c_args: '-Wno-unused-parameter',
  dependencies: [session_dep, jni_dep],
)
benchmark_jar = jar('overhead', 'OverheadBenchmark.java', java_args: java_args, link_with: nnsl_jar)

benchmark(
  'java',
  find_program('java'),
  args: [
    '-Djava.library.path=@0@:@0@/..'.format(meson.current_build_dir()),
    ['-cp', nnsl_jar.full_path() + ':' + benchmark_jar.full_path()],
    'OverheadBenchmark',
    demo_model,
  ],
  depends: [benchmark_jar, java_targets, plugins, through_table],
  env: test_env + {'NNSL_THREADS': '1'},
)
