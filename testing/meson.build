subdir('plugins')
subdir('conformance')
subdir('onednn')
if get_option('tests')
  subdir('benchmarks')
endif
