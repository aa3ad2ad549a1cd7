cmake_minimum_required(VERSION 3.22)

include(cmake/default-architectures.cmake)
project(cufault
  VERSION 0.1.0
  DESCRIPTION "Fault injection and regression harness for CUDA"
  LANGUAGES CXX CUDA
)

option(CUFAULT_BUILD_PROGRAM "Build the cufault program" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_CATALOGUE "Build the catalogue, and the benchmarks of cufault::ops" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_OPS "Build cufault::ops, the validated kernels" ON)
option(CUFAULT_BUILD_BENCH "Build cufault::bench, which needs Google Benchmark" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_TESTS "Build cufault's own tests" OFF)
option(CUFAULT_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(CUFAULT_SANITIZE "Build host code with ASan and UBSan" OFF)

find_package(CUDAToolkit 12.0 REQUIRED)
find_package(Threads REQUIRED)

include(cmake/compiler-options.cmake)
include(cmake/toolkit-architectures.cmake)
include(cmake/targets.cmake)
include(cmake/cufault-add-suite.cmake)
enable_testing()

# What a user's suite links. It needs nothing but the CUDA toolkit.
add_subdirectory(kernels/core)
add_subdirectory(harness/model)
add_subdirectory(harness/system)
add_subdirectory(harness/execute)
add_subdirectory(harness/suite)
if(CUFAULT_BUILD_OPS OR CUFAULT_BUILD_CATALOGUE)
  add_subdirectory(kernels/ops)
endif()

if(CUFAULT_BUILD_BENCH)
  find_package(benchmark 1.6 REQUIRED)
  add_subdirectory(harness/bench)
endif()
if(CUFAULT_BUILD_PROGRAM)
  include(cmake/program-dependencies.cmake)
  add_subdirectory(harness/record)
  add_subdirectory(harness/compare)
  add_subdirectory(harness/output)
  add_subdirectory(harness/shim)
  add_subdirectory(harness/runner)
  add_subdirectory(harness/cli)
endif()
if(CUFAULT_BUILD_CATALOGUE)
  add_subdirectory(faults)
  if(CUFAULT_BUILD_BENCH)
    add_subdirectory(bench)
  endif()
endif()
if(CUFAULT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
include(cmake/package.cmake)
