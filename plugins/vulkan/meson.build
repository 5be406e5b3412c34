if not vulkan_enabled
  subdir_done()
endif

# The loader is opened at run time, so only Vulkan's headers are used.
vulkan_plugin_deps = [
  declare_dependency(compile_args: ['-DVK_NO_PROTOTYPES', '-DVMA_STATS_STRING_ENABLED=0']),
  vulkan_dep.partial_dependency(compile_args: true, includes: true),
  sdk_dep,
  host_dep,
]
vulkan_plugin_lib = static_library(
  'nnsl-vulkan',
  'compiler/builder.cc',
  'compiler/elements.cc',
  'compiler/factors.cc',
  'compiler/images.cc',
  'compiler/lines.cc',
  'compiler/patches.cc',
  'compiler/plan.cc',
  'compiler/products.cc',
  'compiler/tiling.cc',
  'device.cc',
  'device_memory.cc',
  'executable.cc',
  'frame.cc',
  'gpu/allocator.cc',
  'gpu/api.cc',
  'gpu/buffer.cc',
  'gpu/capabilities.cc',
  'gpu/commands.cc',
  'gpu/context.cc',
  'gpu/driver_use.cc',
  'gpu/imported_buffer.cc',
  'gpu/instance.cc',
  'gpu/pipelines.cc',
  'gpu/probe.cc',
  'gpu/spirv.cc',
  'program.cc',
  'recording.cc',
  'scheduler.cc',
  dependencies: vulkan_plugin_deps,
  link_with: shaders_lib,
)
vulkan_plugin_dep = declare_dependency(
  link_with: vulkan_plugin_lib,
  dependencies: vulkan_plugin_deps,
)

plugins += shared_module(
  'vulkan',
  'plugin.cc',
  dependencies: vulkan_plugin_dep,
  kwargs: installed_plugin_kwargs,
)
