cmake_minimum_required(VERSION 3.22)

include(cmake/default-architectures.cmake)
include(cmake/requirements.cmake)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cufault_require_nvcc()
  cufault_require_cxx()
endif()
set(parent_has_cuda ${CMAKE_CUDA_COMPILER_LOADED})
project(cufault
  VERSION 0.2.0
  DESCRIPTION "Fault injection and regression harness for CUDA"
  LANGUAGES CXX CUDA
)

option(CUFAULT_BUILD_PROGRAM "Build the cufault program" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_CATALOGUE "Build the catalogue, and the benchmarks of cufault::ops" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_OPS "Build cufault::ops, the validated kernels" ON)
option(CUFAULT_BUILD_BENCH "Build cufault::bench, which needs Google Benchmark" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_RECOVERY "Build cufault::recovery, which needs nlohmann/json" ${PROJECT_IS_TOP_LEVEL})
option(CUFAULT_BUILD_TESTS "Build cufault's own tests" OFF)
option(CUFAULT_UNITY_BUILD "Compile each folder as one translation unit" ON)
option(CUFAULT_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(CUFAULT_SANITIZE "Build host code with ASan and UBSan" OFF)

# In another project, only what that links is built, and its installation gets nothing of ours.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CUFAULT_BUILD_PROGRAM AND NOT CUFAULT_BUILD_CATALOGUE)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
else() # cufault::core alone needs only C++17.
  cufault_require_compilers()
endif()

find_package(CUDAToolkit 12.0 REQUIRED)
find_package(Threads REQUIRED)

include(cmake/build-speed.cmake)
include(cmake/compiler-options.cmake)
include(cmake/toolkit-architectures.cmake)
include(cmake/targets.cmake)
include(cmake/cufault-add-suite.cmake)
enable_testing()

add_subdirectory(kernels/core)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT parent_has_cuda) # With the language, CMake links it by itself.
  target_link_libraries(cufault_core INTERFACE $<BUILD_INTERFACE:CUDA::cudart_static>)
endif()
if(CUFAULT_BUILD_OPS OR CUFAULT_BUILD_CATALOGUE)
  add_subdirectory(kernels/ops)
endif()

if(CUFAULT_BUILD_BENCH)
  find_package(benchmark 1.6 QUIET)
  cufault_require(benchmark_FOUND libbenchmark-dev)
endif()
if(CUFAULT_BUILD_RECOVERY OR CUFAULT_BUILD_PROGRAM)
  find_package(nlohmann_json 3.10 QUIET)
  cufault_require(nlohmann_json_FOUND nlohmann-json3-dev)
endif()
if(CUFAULT_BUILD_RECOVERY)
  find_package(prometheus-cpp CONFIG QUIET)
endif()
if(CUFAULT_BUILD_PROGRAM)
  include(cmake/program-dependencies.cmake)
endif()
cufault_stop_if_packages_are_missing()
add_subdirectory(harness)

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
