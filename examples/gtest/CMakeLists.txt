cmake_minimum_required(VERSION 3.22)
project(lookup_test LANGUAGES CXX CUDA)

find_package(cufault REQUIRED COMPONENTS gtest)
find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

add_executable(lookup_test lookup_test.cu)
target_link_libraries(lookup_test PRIVATE cufault::gtest GTest::gtest_main)
# The kernel relies on assert(), which a release build would remove.
target_compile_options(lookup_test PRIVATE -UNDEBUG)
gtest_discover_tests(lookup_test)
