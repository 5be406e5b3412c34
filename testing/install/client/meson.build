project('client', 'cpp', default_options: ['cpp_std=c++17'])

nnapi_dep = dependency('neuralnetworks', fallback: 'nnsl', default_options: {'tests': false})
executable('client', 'client.cc', dependencies: nnapi_dep)
