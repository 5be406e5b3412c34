# The Vulkan plugin and its shaders are built together or not at all.
vulkan_dep = dependency('vulkan', required: get_option('vulkan'), include_type: 'system')
glslc = find_program('glslc', required: get_option('vulkan'), native: true)
vulkan_enabled = (
  vulkan_dep.found()
  and glslc.found()
  and meson.get_compiler('cpp').has_header(
    'vma/vk_mem_alloc.h',
    dependencies: vulkan_dep,
    required: get_option('vulkan'),
  )
)
if not vulkan_enabled
  subdir_done()
endif

# Every SPIR-V module: its name, its source, and the macros that it is compiled with. All else that
# varies is a specialization constant.
shader_variants = {
  'arg_reduce': ['arg_reduce.comp', []],
  'concatenate': ['concatenate.comp', []],
  'copy': ['copy.comp', []],
  'depthwise': ['depthwise.comp', []],
  'elementwise': ['elementwise.comp', []],
  'gather': ['gather.comp', []],
  'integer_elementwise': ['integer_elementwise.comp', []],
  'local_normalize': ['local_normalize.comp', []],
  'normalize': ['normalize.comp', []],
  'pad': ['pad.comp', []],
  'pool': ['pool.comp', []],
  'product_float': ['product.comp', []],
  'product_half_matrix': ['product.comp', ['-DCOOPERATIVE']],
  'product_int8': ['product.comp', ['-DEIGHT_BIT']],
  'product_int8_dot': ['product.comp', ['-DEIGHT_BIT', '-DPACKED_DOT']],
  'product_int8_matrix': ['product.comp', ['-DEIGHT_BIT', '-DCOOPERATIVE']],
  'reduce': ['reduce.comp', []],
  'resize': ['resize.comp', []],
  'softmax': ['softmax.comp', []],
}

# Gives SPIR-V as a C initializer list.
glslc_command = [
  glslc,
  ['--target-env=vulkan1.1', '-O', '-Werror', '-mfmt=c'],
  ['-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
]

shader_code = []
shader_enumerators = []
shader_names = []
shader_arrays = ''
foreach name, recipe : shader_variants
  shader_code += custom_target(
    input: recipe[0],
    output: name + '.spv.inc',
    depfile: name + '.d',
    command: glslc_command + recipe[1],
  )
  enumerator = 'k'
  foreach word : name.split('_')
    enumerator += word.substring(0, 1).to_upper() + word.substring(1)
  endforeach
  shader_enumerators += enumerator
  shader_names += f'"@name@"'
  shader_arrays += f'constexpr uint32_t @enumerator@[] =\n#include "shaders/@name@.spv.inc"\n;\n'
endforeach

shader_catalog = {
  'ENUMERATORS': ', '.join(shader_enumerators),
  'NAMES': ', '.join(shader_names),
  'ARRAYS': shader_arrays,
}
configure_file(input: 'catalog.h.in', output: 'catalog.h', configuration: shader_catalog)
shaders_lib = static_library(
  'nnsl-shaders',
  configure_file(input: 'catalog.cc.in', output: 'catalog.cc', configuration: shader_catalog),
  shader_code,
  include_directories: source_root,
)
