cmake_minimum_required(VERSION 3.16)
project(client CXX)

find_package(nnsl 0.1 REQUIRED)
add_executable(client client.cc)
target_compile_features(client PRIVATE cxx_std_17)
target_link_libraries(client PRIVATE nnsl::neuralnetworks)
