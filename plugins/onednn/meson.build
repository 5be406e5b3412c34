dnnl_package = dependency(
  'dnnl',
  method: 'cmake',
  modules: ['DNNL::dnnl'],
  include_type: 'system',
  required: get_option('onednn'),
)
hwy_dep = dependency('libhwy', include_type: 'system', required: get_option('onednn'))
if not (dnnl_package.found() and hwy_dep.found())
  subdir_done()
endif

dnnl_headers_dep = dnnl_package.partial_dependency(compile_args: true, includes: true)

subdir('primitives')

# Left to itself, GCC parks addresses in vector registers, and each trip there and back takes a
# slot from the arithmetic.
simd_args = ['-DNDEBUG', '-U_GLIBCXX_ASSERTIONS', '-fno-tree-vectorize']
simd_args += meson.get_compiler('cpp').get_supported_arguments(
  '-mtune-ctrl=^inter_unit_moves_to_vec,^inter_unit_moves_from_vec',
)

# Kernels keep vectors in arrays, which rules out those whose size is not known when compiling. The
# other targets left out would only repeat the code of the next one down.
hwy_targets = '-DHWY_DISABLED_TARGETS=(@0@)'.format(
  '|'.join(
    ['HWY_ALL_SVE', 'HWY_RVV', 'HWY_NEON', 'HWY_SSSE3', 'HWY_SSE4'],
    ['HWY_AVX3_ZEN4', 'HWY_AVX3_SPR', 'HWY_AVX10_2'],
  ),
)

onednn_simd = static_library(
  'onednn-simd',
  'simd/binary.cc',
  'simd/byte_tables.cc',
  'simd/conversions.cc',
  'simd/depthwise_bytes.cc',
  'simd/depthwise_floats.cc',
  'simd/dynamic_quantization.cc',
  'simd/functions.cc',
  'simd/gemm_bytes.cc',
  'simd/gemm_centered.cc',
  'simd/gemm_floats.cc',
  'simd/gemm_folded.cc',
  'simd/gemm_packing.cc',
  'simd/instructions.cc',
  'simd/interpolation.cc',
  'simd/lstm.cc',
  'simd/movement.cc',
  'simd/normalizations.cc',
  'simd/reductions.cc',
  'simd/regions.cc',
  'simd/searches.cc',
  'simd/small_product.cc',
  'simd/target.cc',
  'simd/winograd.cc',
  cpp_args: [hwy_targets, simd_args],
  dependencies: [graph_dep, hwy_dep],
  override_options: {'unity': 'off'}, # Each source includes itself, once for each target.
)

onednn_plugin = shared_module(
  'onednn',
  'catalog.cc',
  'counted_program.cc',
  'kernels/accumulation.cc',
  'kernels/attention.cc',
  'kernels/convolution.cc',
  'kernels/depthwise_bytes.cc',
  'kernels/depthwise_floats.cc',
  'kernels/direct.cc',
  'kernels/draw.cc',
  'kernels/dynamic_quantization.cc',
  'kernels/elementwise.cc',
  'kernels/epilogue.cc',
  'kernels/extremes.cc',
  'kernels/filter_product.cc',
  'kernels/fixed_point_lstm.cc',
  'kernels/function.cc',
  'kernels/gemm.cc',
  'kernels/gemm_packing.cc',
  'kernels/hashtable.cc',
  'kernels/integer_reduce.cc',
  'kernels/interpreter.cc',
  'kernels/lstm.cc',
  'kernels/matmul.cc',
  'kernels/matrix_vector.cc',
  'kernels/movement.cc',
  'kernels/normalization.cc',
  'kernels/pad.cc',
  'kernels/pool.cc',
  'kernels/primitives.cc',
  'kernels/proposals.cc',
  'kernels/reduce.cc',
  'kernels/regions.cc',
  'kernels/resize.cc',
  'kernels/suppression.cc',
  'kernels/top_k.cc',
  'kernels/winograd.cc',
  'legalize/axes.cc',
  'legalize/decomposition.cc',
  'legalize/legalize.cc',
  'legalize/representation.cc',
  'legalize/windows.cc',
  'machine.cc',
  'pages.cc',
  'plan.cc',
  'plugin.cc',
  'primitives/load.cc',
  'program.cc',
  'schedule.cc',
  cpp_args: ['-U_GLIBCXX_ASSERTIONS', vectorise_args],
  link_with: onednn_simd,
  dependencies: [sdk_dep, hwy_dep, dnnl_headers_dep, dl_dep],
  kwargs: installed_plugin_kwargs + {'link_depends': [plugin_map, onednn_primitives]},
)
plugins += onednn_plugin
