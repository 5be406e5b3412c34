java_targets = []
if not add_languages('java', native: false, required: get_option('java'))
  subdir_done()
endif
jni_dep = dependency('jni', include_type: 'system', required: get_option('java'))
if not jni_dep.found()
  subdir_done()
endif

java_args = ['--release', '11', '-encoding', 'UTF-8', '-Xlint:all', '-Xdoclint:all,-missing']
nnsl_jar = jar(
  'nnsl',
  'org/nnsl/ElementType.java',
  'org/nnsl/Layout.java',
  'org/nnsl/Native.java',
  'org/nnsl/NnslException.java',
  'org/nnsl/Session.java',
  'org/nnsl/TensorInfo.java',
  java_args: java_args,
  install: true,
  install_dir: get_option('datadir') / 'java',
)

# The compiler holds native.c to the declarations in Native.java.
native_header = custom_target(
  input: 'org/nnsl/Native.java',
  output: 'org_nnsl_Native.h',
  command: [
    meson.get_compiler('java').cmd_array(),
    ['-h', '@OUTDIR@', '-d', '@PRIVATE_DIR@', '-sourcepath', '@CURRENT_SOURCE_DIR@', '@INPUT@'],
  ],
)
jni_lib = shared_library(
  'nnsl-jni',
  'native.c',
  native_header,
  c_args: '-Wno-unused-parameter',
  dependencies: [session_dep, jni_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'native.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'native.map',
  install: true,
  install_rpath: '$ORIGIN',
)

java_targets = [jni_lib, nnsl_jar]

if get_option('tests')
  subdir('benchmark')
  test_jar = jar('session-test', 'SessionTest.java', java_args: java_args, link_with: nnsl_jar)
  test(
    'java',
    pytest,
    args: files('session_test.py'),
    depends: [jni_lib, plugins, test_jar],
    env: test_env + {'NNSL_JAVA_BUILD_DIR': meson.current_build_dir()},
    protocol: 'gtest',
    timeout: 60,
  )
endif
