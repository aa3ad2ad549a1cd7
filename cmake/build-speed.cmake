# Most of a small file's compile time goes to the standard library's headers, so the .cpp files of a
# target are compiled as one. Their private names must therefore differ.
set(CMAKE_UNITY_BUILD ${CUFAULT_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0) # No limit: whether two names clash must not depend on order.

# A project that builds cufault as a part of itself chooses its own launchers.
find_program(CUFAULT_CCACHE ccache)
if(CUFAULT_CCACHE AND PROJECT_IS_TOP_LEVEL)
  foreach(launcher IN ITEMS CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER_LAUNCHER)
    if(NOT DEFINED ${launcher})
      set(${launcher} "${CUFAULT_CCACHE}")
    endif()
  endforeach()
endif()

# Sets how far a release build optimises host code, in this folder and those below it. nvcc
# optimises kernels fully at any level.
macro(cufault_optimise level)
  foreach(flags IN ITEMS CMAKE_CXX_FLAGS_RELEASE CMAKE_CUDA_FLAGS_RELEASE)
    string(REGEX REPLACE "-O[0-3]" "${level}" ${flags} "${${flags}}")
  endforeach()
endmacro()
