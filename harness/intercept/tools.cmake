# What a tool's CMakeLists.txt calls. docs/internals/shim.md walks through one.

# The host halves of all tools, for the cufault program.
add_library(cufault_tools INTERFACE)

# cufault_add_tool(<name> HOST <source>... SHIM <source>... [BOTH <source>...] [KERNELS <file.cu>...])
#
# HOST becomes the library cufault::<name>, SHIM is compiled into the shim, and both link BOTH. All
# see this folder's include/. Each of KERNELS becomes a constant in the shim:
# `const KernelImages cufault::shim::<file>`.
function(cufault_add_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 tool "" "" "HOST;SHIM;BOTH;KERNELS")
  cufault_add_library(${name} ${tool_HOST})
  target_link_libraries(cufault_${name} PUBLIC cufault::launcher)
  # As objects, because a linker leaves a file that only registers itself in the archive.
  target_link_libraries(cufault_tools INTERFACE $<TARGET_OBJECTS:cufault_${name}> cufault::${name})

  target_sources(cufault_shim_core PRIVATE ${tool_SHIM})
  target_include_directories(cufault_shim_core PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/include")
  if(tool_BOTH)
    cufault_add_library(${name}_common ${tool_BOTH})
    target_link_libraries(cufault_${name}_common PUBLIC cufault::intercept)
    target_link_libraries(cufault_${name} PUBLIC cufault_${name}_common)
    target_link_libraries(cufault_shim_core PUBLIC cufault_${name}_common)
  endif()
  foreach(file IN LISTS tool_KERNELS)
    cufault_embed_kernels(${file})
  endforeach()
endfunction()

function(cufault_embed_kernels file)
  get_filename_component(stem "${file}" NAME_WE)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed-kernels.cmake")
  set(nvcc "${CMAKE_CUDA_COMPILER}" -Wno-deprecated-gpu-targets -std=c++17
    "-I${CMAKE_CURRENT_FUNCTION_LIST_DIR}/protocol/include"
  )
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  add_custom_command(OUTPUT ${stem}_images.cpp
    COMMAND ${nvcc} -ptx -arch=compute_${CUFAULT_OLDEST_GPU} -MD -MF ${stem}.d -MT ${stem}_images.cpp
            -o ${stem}.ptx "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
    COMMAND ${nvcc} -fatbin -arch=all-major -o ${stem}.fatbin "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
    COMMAND "${CMAKE_COMMAND}" -DSTEM=${stem} -P "${script}"
    # Proves that the kernels need nothing newer than the version that they now claim.
    COMMAND ${nvcc} -cubin -arch=sm_${CUFAULT_OLDEST_GPU} -o ${stem}.cubin ${stem}.ptx
    DEPENDS ${file} "${script}"
    DEPFILE ${stem}.d
    BYPRODUCTS ${stem}.ptx ${stem}.cubin ${stem}.fatbin
    VERBATIM
  )
  add_library(cufault_${stem}_images STATIC ${stem}_images.cpp)
  set_target_properties(cufault_${stem}_images PROPERTIES UNITY_BUILD OFF)
  target_include_directories(cufault_${stem}_images PRIVATE
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/shim/include"
  )
  target_link_libraries(cufault_shim_core PUBLIC cufault_${stem}_images)
endfunction()
