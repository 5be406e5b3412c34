# c/ and sdk/ are Meson projects of their own, as a vendor's would be, and are installed as source.
# They are built here too, for the tests.
example_c_project = files('c/README.md', 'c/example.c', 'c/meson.build')
example_plugins = [
  shared_module('example', 'c/example.c', dependencies: hal_headers_dep, kwargs: plugin_kwargs),
  shared_module(
    'example-dsp',
    'sdk/driver.cc',
    'sdk/kernels.cc',
    dependencies: sdk_dep,
    kwargs: plugin_kwargs,
  ),
]
example_plugin_dir = meson.current_build_dir()

foreach project : ['c', 'sdk']
  install_subdir(project, install_dir: get_option('datadir') / 'nnsl' / 'plugins')
endforeach
