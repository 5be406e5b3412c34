# An application that joins its own Vulkan work to a model. Unlike the plugin, it links the loader.
fill_shader = custom_target(
  input: 'fill.comp',
  output: 'fill.spv.inc',
  depfile: 'fill.d',
  command: glslc_command,
)
producer_deps = [vulkan_dep, sl_dep, threads_dep]
producer_dep = declare_dependency(
  link_with: static_library(
    'example-producer',
    'gpu.cc',
    'producer.cc',
    fill_shader,
    include_directories: source_root,
    dependencies: producer_deps,
    override_options: test_options,
  ),
  include_directories: source_root,
  dependencies: producer_deps,
)
vulkan_example = executable(
  'pipeline',
  'pipeline.cc',
  dependencies: producer_dep,
  override_options: test_options,
)
