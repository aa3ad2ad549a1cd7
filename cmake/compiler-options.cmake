# Options for cufault's own targets. None of them reaches a user's.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Adds options for the host compiler, whether it is called directly or by nvcc.
function(cufault_add_host_options)
  foreach(option IN LISTS ARGN)
    add_compile_options(
      "$<$<COMPILE_LANGUAGE:CXX>:${option}>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${option}>"
    )
  endforeach()
endfunction()

# Records and asserts name files as the repository does, wherever it was built.
cufault_add_host_options(-Wall -Wextra "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
string(LENGTH "${PROJECT_SOURCE_DIR}/" prefix_length)
add_compile_definitions(
  "$<$<COMPILE_LANGUAGE:CUDA>:CUFAULT_DETAIL_SOURCE_PREFIX_LENGTH=${prefix_length}>"
)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wpedantic;-Wshadow;-Wconversion>")

# The test kernel is built for every GPU that the toolkit knows, old ones too.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  cufault_add_host_options(-Wno-restrict) # GCC 12 raises it falsely on std::string assignment.
endif()

if(CUFAULT_WARNINGS_AS_ERRORS)
  cufault_add_host_options(-Werror)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(CUFAULT_SANITIZE)
  cufault_add_host_options(
    -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
  )
  add_link_options(-fsanitize=address -fsanitize=undefined)
endif()
