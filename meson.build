project(
  'nnsl',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3',
  default_options: [
    'c_std=c11',
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'libdir=lib',
    'pkgconfig.relocatable=true',
    # Most of a source's compile time goes to the headers that it shares with its neighbours.
    'unity=on',
    'unity_size=12',
  ],
)

add_project_arguments(
  '-fvisibility=hidden',
  '-ffunction-sections',
  '-fdata-sections',
  # Designated initializers leave fields at zero on purpose.
  '-Wno-missing-field-initializers',
  '-DNNSL_VERSION="@0@"'.format(meson.project_version()),
  language: ['c', 'cpp'],
)
add_project_arguments('-fvisibility-inlines-hidden', language: 'cpp')
add_project_link_arguments('-Wl,--gc-sections', language: ['c', 'cpp'])

foreach name : ['reference', 'isolation']
  get_option(name).enable_if(get_option('tests'), error_message: 'the tests need it: add -Dtests=false')
endforeach

fs = import('fs')
source_root = include_directories('.')
plugin_install_dir = get_option('libdir') / 'nnsl'

subdir('third_party')
subdir('hal')
subdir('sl')
subdir('shaders')
subdir('plugins')
subdir('testing')
subdir('clients')
subdir('examples')
subdir('packaging')
if get_option('tests')
  subdir('testing/end_to_end')
  subdir('testing/benchmarks')
  subdir('testing/fuzz')
  subdir('testing/install')
  subdir('testing/models')
  if vulkan_enabled
    subdir('plugins/vulkan/example')
    subdir('plugins/vulkan/testing')
  endif
endif
