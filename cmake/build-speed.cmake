# Most of a small file's compile time goes to the standard library's headers, so the .cpp files of a
# target are compiled as one. Their private names must therefore differ.
set(CMAKE_UNITY_BUILD ${CUFAULT_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0) # No limit: whether two names clash must not depend on order.

# CMake 3.31 and later would merge .cu files too. Each must stay a module of its own, so that the
# same kernels are loaded together whichever CMake built them.
function(cufault_compile_cuda_files_alone folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
      set_property(SOURCE "${source}" DIRECTORY "${folder}" PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    endforeach()
  endforeach()
  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    cufault_compile_cuda_files_alone("${subfolder}")
  endforeach()
endfunction()
cmake_language(DEFER CALL cufault_compile_cuda_files_alone "${PROJECT_SOURCE_DIR}")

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
