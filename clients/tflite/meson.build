# Only its headers: the library would be needed for nothing but a locale.
flatbuffers_dep = declare_dependency(
  compile_args: '-DFLATBUFFERS_LOCALE_INDEPENDENT=0',
  dependencies: dependency('flatbuffers', include_type: 'system').partial_dependency(
    compile_args: true,
    includes: true,
  ),
)

tflite_schema = custom_target(
  input: 'file/schema.fbs',
  output: 'schema_generated.h',
  command: [find_program('flatc'), '--cpp', '--scoped-enums', '-o', '@OUTDIR@', '@INPUT@'],
)

tflite_deps = [sl_headers_dep, absl_dep, flatbuffers_dep]
tflite_lib = static_library(
  'nnsl-tflite',
  tflite_schema,
  'error.cc',
  'importer.cc',
  'operator.cc',
  'stage_cutter.cc',
  'translator.cc',
  'variables.cc',
  'file/mapped_file.cc',
  'file/model_file.cc',
  'file/sparsity.cc',
  'file/tensors.cc',
  'lowerings/activation.cc',
  'lowerings/arithmetic.cc',
  'lowerings/control_flow.cc',
  'lowerings/conversion.cc',
  'lowerings/convolution.cc',
  'lowerings/detection.cc',
  'lowerings/image.cc',
  'lowerings/indexing.cc',
  'lowerings/layer.cc',
  'lowerings/logic.cc',
  'lowerings/matmul.cc',
  'lowerings/random.cc',
  'lowerings/rearrangement.cc',
  'lowerings/recurrent.cc',
  'lowerings/reduction.cc',
  'lowerings/selection.cc',
  'lowerings/shape.cc',
  'lowerings/signal.cc',
  'lowerings/table.cc',
  'tensor/arithmetic.cc',
  'tensor/conversion.cc',
  'tensor/folding.cc',
  'tensor/graph.cc',
  'tensor/movement.cc',
  'tensor/nnapi_model.cc',
  'tensor/sequential.cc',
  'tensor/type.cc',
  include_directories: source_root,
  dependencies: tflite_deps,
  # This code runs once for each load, where its size costs more time than its speed saves.
  override_options: {'optimization': 's'},
)
tflite_dep = declare_dependency(
  sources: tflite_schema,
  link_with: tflite_lib,
  include_directories: source_root,
  dependencies: tflite_deps,
)

if get_option('tests')
  model_builder_dep = declare_dependency(
    sources: tflite_schema,
    link_with: static_library(
      'nnsl-model-builder',
      'model_builder.cc',
      tflite_schema,
      include_directories: source_root,
      dependencies: flatbuffers_dep,
      override_options: test_options,
    ),
    include_directories: source_root,
    dependencies: flatbuffers_dep,
  )

  # The tests that run models go through Session, and are in testing/models.
  tflite_test = executable(
    'tflite_test',
    'lowerings/table_test.cc',
    cpp_args: '-DNNSL_TFLITE_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/tflite.md'),
    dependencies: [tflite_dep, sl_dep, gtest_dep],
    override_options: test_options,
  )
  test('tflite', tflite_test, protocol: 'gtest')
endif
