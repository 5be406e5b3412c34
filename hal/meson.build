# hal.h and NNAPI's types: all that a plugin in C needs.
hal_headers_dep = declare_dependency(include_directories: include_directories('include'))
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

subdir('graph')
subdir('ops')
subdir('host')
subdir('sdk')
