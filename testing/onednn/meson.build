if not (get_option('tests') and is_variable('onednn_plugin'))
  subdir_done()
endif

fusion_test = executable(
  'fusion_test',
  'elementwise_recipes.cc',
  'fusion_recipes.cc',
  'fusion_test.cc',
  'movement_recipes.cc',
  'operation_recipes.cc',
  'product_recipes.cc',
  'reduction_recipes.cc',
  dependencies: [conformance_dep, gtest_dep],
  override_options: test_options,
)

# Each SIMD target, each with another number of threads. A cap above the processor changes nothing.
foreach isa, threads : {'ALL': '2', 'AVX512_CORE': '1', 'AVX2': '3', 'SSE41': '4'}
  test(
    'onednn-fusion-' + isa.to_lower(),
    fusion_test,
    env: test_env + {
      'NNSL_LIBRARY': sl_lib.full_path(),
      'NNSL_THREADS': threads,
      'ONEDNN_MAX_CPU_ISA': isa,
    },
    depends: [sl_lib, plugins],
    protocol: 'gtest',
    timeout: 300,
  )
endforeach
