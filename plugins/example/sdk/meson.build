project(
  'example-dsp',
  'cpp',
  version: '1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'libdir=lib'],
)

shared_module(
  'example-dsp',
  'driver.cc',
  'kernels.cc',
  name_prefix: '',
  dependencies: dependency('nnsl-sdk'),
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'nnsl',
)
install_headers('dsp_extension.h')
