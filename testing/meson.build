subdir('plugins')
subdir('conformance')
