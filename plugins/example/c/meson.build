project(
  'example',
  'c',
  version: '1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'libdir=lib'],
)

# A driver's name is its file's name: example.so.
shared_module(
  'example',
  'example.c',
  name_prefix: '',
  dependencies: dependency('nnsl-hal'),
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'nnsl',
)
