subdir('demo')

cli_sources = files(
  'bench_command.cc',
  'conform_command.cc',
  'demo_command.cc',
  'devices_command.cc',
  'divergence.cc',
  'explain_command.cc',
  'inputs.cc',
  'inspect_command.cc',
  'library.cc',
  'main.cc',
  'measure.cc',
  'model_command.cc',
  'new_plugin_command.cc',
  'placements.cc',
  'profile.cc',
  'run_command.cc',
  'table.cc',
  'verify_command.cc',
)
cli_deps = [absl_dep, conformance_dep, session_dep]

template_files = []
foreach file : example_c_project
  template_files += '{"@0@", R"nnsl(@1@)nnsl"}'.format(fs.name(file), fs.read(file))
endforeach
configure_file(
  input: 'plugin_template.h.in',
  output: 'plugin_template.h',
  configuration: {'FILES': ',\n'.join(template_files)},
)

# Header-only libraries that each run once per process: optimising them would triple their build.
cli_plumbing_lib = static_library(
  'nnsl-cli-plumbing',
  'command_line.cc',
  'json.cc',
  include_directories: source_root,
  dependencies: [
    absl_dep,
    dependency('CLI11', include_type: 'system'),
    json_dep,
  ],
  override_options: {'optimization': '0'},
)

# The files that the tool reads and writes.
picture_deps = [
  dependency('libpng', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
]
cli_formats_lib = static_library(
  'nnsl-cli-formats',
  'classes.cc',
  'files.cc',
  'jpeg_codec.cc',
  'npy.cc',
  'picture.cc',
  'picture_tensor.cc',
  'png_codec.cc',
  'tensor.cc',
  include_directories: source_root,
  dependencies: [absl_dep, session_dep, picture_deps],
)

nnsl_cli = executable(
  'nnsl',
  cli_sources,
  demo_data,
  include_directories: source_root,
  link_with: [cli_formats_lib, cli_plumbing_lib],
  dependencies: cli_deps,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
meson.override_find_program('nnsl', nnsl_cli)
alias_target('cli', nnsl_cli, plugins, get_variable('isolation_targets', []))

if get_option('tests')
  test(
    'cli',
    pytest,
    args: files('commands_test.py', 'npy_test.py', 'picture_test.py'),
    depends: [nnsl_cli, plugins, example_plugins[0], faulty_plugin],
    env: test_env + {
      'NNSL_PROGRAM': nnsl_cli.full_path(),
      'NNSL_EXAMPLE_PLUGIN': example_plugins[0].full_path(),
      'NNSL_FAULTY_PLUGIN': faulty_plugin.full_path(),
    },
    protocol: 'gtest',
    timeout: 120,
  )
endif
