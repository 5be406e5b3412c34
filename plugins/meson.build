# What every plugin is built with: shared_module('NAME', ..., kwargs: plugin_kwargs) gives NAME.so.
plugin_map = files('plugin.map')
plugin_kwargs = {
  'name_prefix': '',
  'link_args': [
    '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map',
    '-Wl,-z,nodelete',
    '-Wl,--build-id',
  ],
  'link_depends': plugin_map,
}
installed_plugin_kwargs = plugin_kwargs + {
  'install': true,
  'install_dir': plugin_install_dir,
  'install_rpath': '$ORIGIN',
}

# The drivers that an install offers by default. Tests depend on this list.
plugins = []

subdir('reference')
subdir('onednn')
subdir('vulkan')
if get_option('isolation').allowed()
  subdir('isolation')
endif
subdir('example')

# Where the library finds those plugins before they are installed.
built_plugin_path = []
foreach folder : ['reference', 'onednn', 'vulkan', '.']
  built_plugin_path += meson.current_build_dir() / folder
endforeach
test_env = {
  'NNSL_PLUGIN_PATH': ':'.join(built_plugin_path),
  # Public models and test vectors. Tests that need them are skipped where they are missing.
  'NNSL_TEST_DATA': meson.project_source_root() / '..' / 'shared',
}
meson.add_devenv({'NNSL_PLUGIN_PATH': built_plugin_path}, method: 'append')
meson.add_devenv({'NNSL_TEST_DATA': test_env['NNSL_TEST_DATA']})
