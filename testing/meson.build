# Runs the test files in its arguments. Use it with protocol: 'gtest'.
pytest = find_program('run_pytest.sh')

if get_option('tests')
  allocations_dep = declare_dependency(
    include_directories: source_root,
    link_whole: static_library('allocations', 'end_to_end/allocations.cc', include_directories: source_root),
  )
endif

subdir('plugins')
subdir('conformance')
subdir('onednn')
