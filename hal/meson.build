# hal.h and NNAPI's types: all that a plugin in C needs.
hal_headers_dep = declare_dependency(include_directories: include_directories('include'))
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

# At -O2, GCC vectorises only loops whose length it knows, which those over tensors are not.
vectorise_args = meson.get_compiler('cpp').get_supported_arguments('-fvect-cost-model=dynamic')

subdir('graph')
subdir('ops')
subdir('host')
subdir('sdk')

# What a vendor builds a plugin against: nnsl-hal for C, and nnsl-sdk for C++.
sdk_headers = run_command(
  ['env', '-C', meson.current_source_dir(), 'find', 'graph', 'ops', 'sdk'],
  ['-name', '*.h', '!', '-name', '*test*'],
  check: true,
).stdout().split()
install_headers(sdk_headers, subdir: 'nnsl/sdk/hal', preserve_path: true)

pkgconfig = import('pkgconfig')
pkgconfig.generate(name: 'nnsl-hal', description: 'The C interface between nnsl and its drivers')
pkgconfig.generate(
  name: 'nnsl-sdk',
  description: 'The C++ SDK for drivers of nnsl',
  requires: ['nnsl-hal', 'absl_statusor', 'absl_strings', 'absl_str_format'],
  subdirs: 'nnsl/sdk',
  libraries: ['-L${libdir}', '-lnnsl-sdk', '-pthread'],
)
