if not get_option('tests')
  subdir_done()
endif

test_plugins = []
test_plugin_dir = meson.current_build_dir()

# What each variant needs besides its name.
variants = {
  'declining': {},
  'frozen': {'include_directories': include_directories('frozen')},
  'missing_dependency': {'link_args': '-Wl,--filter=libnnsl-absent.so'},
  'newer_major': {},
  'newer_minor': {},
  'no_entry': {'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'no_entry.map'},
  'no_hardware': {},
  'repeated_name': {},
}
foreach name, extras : variants
  test_plugins += shared_module(
    name,
    'variant.c',
    c_args: '-DVARIANT="@0@"'.format(name),
    dependencies: [hal_headers_dep, declare_dependency(include_directories: source_root)],
    kwargs: plugin_kwargs + extras,
  )
endforeach
