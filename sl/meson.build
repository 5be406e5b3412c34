# The public headers: all that a client needs, if it loads the library with nnsl/client.h.
sl_headers_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: [hal_headers_dep, dl_dep],
)
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
