session_include = include_directories('include')
session_lib = shared_library(
  'nnsl-session',
  'endpoint.cc',
  'loaded_model.cc',
  'session.cc',
  include_directories: session_include,
  dependencies: [tflite_dep, sl_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'session.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'session.map',
  install: true,
  install_rpath: '$ORIGIN:$ORIGIN/nnsl',
)
session_dep = declare_dependency(
  link_with: session_lib,
  include_directories: session_include,
  dependencies: sl_dep,
)
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
