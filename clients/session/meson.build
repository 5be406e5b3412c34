session_include = include_directories('include')
session_lib = shared_library(
  'nnsl-session',
  'compiled_stage.cc',
  'endpoint.cc',
  'loaded_model.cc',
  'noise.cc',
  'program.cc',
  'session.cc',
  include_directories: session_include,
  dependencies: [tflite_dep, sl_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'session.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'session.map',
  install: true,
  install_rpath: '$ORIGIN:$ORIGIN/nnsl',
)
session_dep = declare_dependency(
  link_with: session_lib,
  include_directories: session_include,
  dependencies: sl_dep,
)
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

if get_option('tests')
  # The manual's examples, each cut from the page by the language of its code block.
  session_examples = {}
  foreach language : ['c', 'cpp']
    name = 'example_' + language
    source = custom_target(
      input: meson.project_source_root() / 'docs/session.md',
      output: f'@name@.@language@',
      command: ['sed', '-n', f'/^```@language@$/,/^```$/{//!p}', '@INPUT@'],
      capture: true,
    )
    session_examples += {language: executable(name, source, dependencies: session_dep)}
  endforeach

  session_test = executable(
    'session_test',
    'session_test.cc',
    dependencies: [session_dep, allocations_dep, model_builder_dep, gtest_dep],
    override_options: test_options,
  )
  test(
    'session',
    session_test,
    protocol: 'gtest',
    env: test_env + {
      'NNSL_C_EXAMPLE': session_examples['c'].full_path(),
      'NNSL_CPP_EXAMPLE': session_examples['cpp'].full_path(),
    },
    depends: [plugins, session_examples['c'], session_examples['cpp']],
  )
endif
