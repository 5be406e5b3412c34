sdk_lib = static_library('nnsl-sdk', 'driver.cc', dependencies: ops_dep)
sdk_dep = declare_dependency(link_with: sdk_lib, dependencies: ops_dep)
