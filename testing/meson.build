# Runs the test files in its arguments. Use it with protocol: 'gtest'.
pytest = find_program('run_pytest.sh')

subdir('plugins')
subdir('conformance')
subdir('onednn')
