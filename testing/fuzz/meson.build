# libFuzzer's targets. Only clang can link them, so `./dev fuzz NAME` has a build folder of its own.
fuzzers = {
  'cache': {
    'objects': sl_lib.extract_all_objects(recursive: false), # The library exports none of it.
    'dependencies': [host_dep, ops_dep, protobuf_dep],
  },
  'isolation': {'dependencies': isolation_dep},
  'model': {'dependencies': [allocations_dep, conformance_dep, sl_dep]},
  'npy': {'link_with': [cli_formats_lib, cli_plumbing_lib], 'dependencies': [absl_dep, session_dep]},
  'tflite': {
    'cpp_args': '-DDEMO_MODEL="@0@"'.format(meson.project_source_root() / 'clients/cli/demo/digits.tflite'),
    'dependencies': [allocations_dep, session_dep],
  },
}
foreach name, settings : fuzzers
  executable(
    name + '_fuzzer',
    name + '_fuzzer.cc',
    'fuzzer.cc',
    include_directories: source_root,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
    kwargs: settings,
  )
endforeach
