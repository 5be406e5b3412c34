graph_lib = static_library(
  'nnsl-graph',
  'shape.cc',
  'status.cc',
  'type.cc',
  include_directories: source_root,
  dependencies: [hal_headers_dep, absl_dep],
)
graph_dep = declare_dependency(
  link_with: graph_lib,
  include_directories: source_root,
  dependencies: [hal_headers_dep, absl_dep],
)
