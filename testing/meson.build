subdir('plugins')
subdir('conformance')
subdir('onednn')
