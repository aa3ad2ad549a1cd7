cmake_minimum_required(VERSION 3.22)
project(lookup_bench LANGUAGES CXX CUDA)

find_package(cufault REQUIRED COMPONENTS bench)

add_executable(lookup_bench lookup_bench.cu)
target_link_libraries(lookup_bench PRIVATE cufault::bench)
