# A host may hold a oneDNN of its own, and an older C++ runtime, so the plugin gets a private copy.
dnnl_original = run_command(
  meson.get_compiler('cpp').cmd_array(),
  '-print-file-name=libdnnl.so',
  check: true,
).stdout().strip()
dnnl_copy = custom_target(
  input: dnnl_original,
  output: 'libnndnnl.so',
  command: [files(meson.project_source_root() / 'third_party' / 'private_dnnl.py'), '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: plugin_install_dir / 'deps',
)

# The plugin opens this when a model first needs oneDNN.
onednn_primitives = shared_module(
  'onednn-primitives',
  'primitives.cc',
  name_prefix: '',
  link_with: dnnl_copy,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'primitives.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'primitives.map',
  include_directories: source_root,
  dependencies: [absl_dep, dnnl_headers_dep, threads_dep],
  install: true,
  install_dir: plugin_install_dir / 'primitives',
  install_rpath: '$ORIGIN/../deps',
)

if get_option('tests')
  test(
    'private-dnnl',
    files(meson.project_source_root() / 'third_party' / 'private_dnnl_test.py'),
    args: [dnnl_original, dnnl_copy],
  )
endif
