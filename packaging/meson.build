# How other builds find nnsl: pkg-config, CMake, or as a Meson subproject.
pkgconfig.generate(
  name: 'neuralnetworks',
  description: 'The Neural Networks API',
  libraries: ['-L${libdir}', '-lneuralnetworks'],
)
pkgconfig.generate(
  name: 'nnsl-session',
  description: 'Runs .tflite models',
  requires: 'neuralnetworks',
  libraries: ['-L${libdir}', '-lnnsl-session'],
)

cmake_dir = get_option('libdir') / 'cmake' / 'nnsl'
foreach file : ['nnsl-config.cmake', 'nnsl-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE_DIR': fs.relative_to(
        get_option('prefix') / get_option('includedir'),
        get_option('prefix') / cmake_dir,
      ),
    },
    format: 'cmake@',
    install_dir: cmake_dir,
  )
endforeach

meson.override_dependency('neuralnetworks', sl_dep)
meson.override_dependency('nnsl-session', session_dep)
meson.override_dependency('nnsl-hal', hal_headers_dep)
meson.override_dependency('nnsl-sdk', sdk_dep)

doc_dir = get_option('datadir') / 'doc' / 'nnsl'
install_data('../CHANGELOG.md', '../LICENSE', '../README.md', install_dir: doc_dir)
install_data('../third_party/README.md', install_dir: doc_dir / 'third_party')
install_subdir('../docs', install_dir: doc_dir)

if get_option('bundle')
  # The Vulkan plugin opens the loader at run time, so no file lists it as a dependency.
  opened = vulkan_enabled ? [vulkan_dep.get_variable('libdir') / 'libvulkan.so.1'] : []
  meson.add_install_script(
    find_program('python3'),
    files('bundle.py'),
    ['--libdir', get_option('libdir'), '--includedir', get_option('includedir')],
    ['--docdir', doc_dir],
    opened,
  )
endif
