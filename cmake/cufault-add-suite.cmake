# The functions that find_package(cufault) gives. docs/guides/own-kernels.md describes them.

# Compiles a target's .cu files as C++20, and those of the targets that link it.
function(cufault_use_cuda20 target)
  get_target_property(imported ${target} IMPORTED)
  set(scope PUBLIC)
  if(imported)
    set(scope INTERFACE)
  endif()
  # CMake learned nvcc's flag for C++20 in 3.25.2, one release after Debian 12's. The choice is the
  # user's CMake's to make, so it is left out of what is installed.
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    target_compile_options(${target} ${scope}
      "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>"
    )
  else()
    # CMake refuses the feature in a folder that has not enabled CUDA, if another folder has.
    target_compile_features(${target} ${scope}
      "$<BUILD_INTERFACE:$<$<BOOL:$<CUDA_COMPILER_ID>>:cuda_std_20>>"
    )
  endif()
endfunction()

# cufault_add_suite(<name> <source>... [ARGS <argument>...] [NO_CTEST])
#
# Builds the suite <name>, and makes each of its cases a CTest test, which gets ARGS.
function(cufault_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite NO_CTEST "" ARGS)
  if(NOT suite_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cufault_add_suite(${name}) needs at least one source file")
  endif()
  add_executable(${name} ${suite_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE cufault::suite)
  if(suite_NO_CTEST)
    return()
  endif()

  # The cases are listed when CTest starts, so building never runs the suite.
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${name}-cases")
  list(JOIN suite_ARGS "]==] [==[" arguments)
  if(suite_ARGS)
    set(arguments "[==[${arguments}]==]")
  endif()
  file(GENERATE OUTPUT "${script}-$<CONFIG>.cmake" CONTENT
    "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cufault-discover.cmake]==])
cufault_discover_cases([==[$<TARGET_FILE:${name}>]==] ${arguments})\n"
  )
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(config "${CMAKE_BUILD_TYPE}")
  if(multi_config)
    set(config "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  file(WRITE "${script}.cmake" "include(\"${script}-${config}.cmake\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}.cmake")
endfunction()
