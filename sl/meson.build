# The public headers: all that a client needs, if it loads the library with nnsl/client.h.
sl_headers_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: [hal_headers_dep, dl_dep],
)
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

sl_exports = custom_target(
  input: 'exports.map.in',
  output: 'exports.map',
  command: [
    meson.get_compiler('c').cmd_array(),
    ['-E', '-P', '-xc', '-I@CURRENT_SOURCE_DIR@/include', '@INPUT@', '-o', '@OUTPUT@'],
  ],
  depend_files: 'include/nnsl/function_list.h',
)

sl_lib = shared_library(
  'neuralnetworks',
  'api/boundary.cc',
  'api/compilation_api.cc',
  'api/device_api.cc',
  'api/diagnostics_api.cc',
  'api/execution_api.cc',
  'api/hardware_buffer_api.cc',
  'api/memory_api.cc',
  'api/model_api.cc',
  'api/tables.cc',
  'cache/cache.cc',
  'cache/container.cc',
  'cache/digest.cc',
  'cache/provenance.cc',
  'device/device.cc',
  'device/drivers.cc',
  'device/extensions.cc',
  'device/feature_level.cc',
  'device/plugin_files.cc',
  'device/selection.cc',
  'memory/mapping.cc',
  'memory/memory.cc',
  'model/control_flow.cc',
  'model/model_builder.cc',
  'model/operand_type.cc',
  'model/validation.cc',
  'plan/analysis.cc',
  'plan/assignment.cc',
  'plan/device_step.cc',
  'plan/graph_plan.cc',
  'plan/grouping.cc',
  'plan/plan.cc',
  'plan/preparer.cc',
  'plan/subgraph.cc',
  'plan/support.cc',
  'run/argument.cc',
  'run/background.cc',
  'run/compilation.cc',
  'run/diagnostics.cc',
  'run/event.cc',
  'run/execution.cc',
  'run/execution_compute.cc',
  'run/frame.cc',
  'run/memory_desc.cc',
  'run/profile.cc',
  'run/step_runner.cc',
  'run/workspace.cc',
  protoc.process('cache/container.proto', preserve_path_from: meson.project_source_root()),
  # Otherwise protobuf aborts on a message that a failed allocation has left half changed.
  cpp_args: '-DNDEBUG',
  dependencies: [
    sl_headers_dep,
    host_dep,
    ops_dep,
    protobuf_dep,
    dependency('libxxhash', include_type: 'system').partial_dependency(compile_args: true, includes: true),
  ],
  link_args: [
    '-Wl,--version-script=' + sl_exports.full_path(),
    # The tables point to this library's functions, even in a process that has others of their names.
    '-Wl,-Bsymbolic-functions',
    # Its threads and its plugins outlive dlclose.
    '-Wl,-z,nodelete',
  ],
  link_depends: sl_exports,
  install: true,
  install_rpath: '$ORIGIN/nnsl',
)
sl_dep = declare_dependency(
  link_with: sl_lib,
  # The linker must find what the library itself needs, and conda's ignores its RPATH for that.
  link_args: '-Wl,-rpath-link,' + dependency('absl_base').get_variable('libdir'),
  dependencies: sl_headers_dep,
)

if get_option('tests')
  foreach case : ['Headers', 'Android']
    test(
      'abi-' + case.to_lower(),
      find_program('python3'),
      args: [files('abi_test.py'), sl_lib, case, meson.get_compiler('c').cmd_array()],
      env: {'NNSL_TEST_DATA': meson.project_source_root() / '..' / 'shared'},
    )
  endforeach
endif
