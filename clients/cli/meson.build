cli_sources = files(
  'conform_command.cc',
  'devices_command.cc',
  'main.cc',
  'new_plugin_command.cc',
)
cli_deps = [absl_dep, conformance_dep, hal_headers_dep]

fs = import('fs')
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
    dependency('nlohmann_json', include_type: 'system'),
  ],
  override_options: {'optimization': '0'},
)

nnsl_cli = executable(
  'nnsl',
  cli_sources,
  include_directories: source_root,
  link_with: cli_plumbing_lib,
  dependencies: cli_deps,
  install: true,
  install_rpath: '$ORIGIN/../lib:$ORIGIN/../lib/nnsl/deps',
)
meson.override_find_program('nnsl', nnsl_cli)
alias_target('cli', nnsl_cli, plugins)
