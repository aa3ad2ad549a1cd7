cmake_minimum_required(VERSION 3.22)
project(histogram_faults LANGUAGES CXX CUDA)

find_package(cufault REQUIRED COMPONENTS suite)
enable_testing()

cufault_add_suite(histogram_faults histogram_faults.cu)
# The kernel relies on assert(), which a release build would remove.
target_compile_options(histogram_faults PRIVATE -UNDEBUG)
