# Chooses CMAKE_CUDA_ARCHITECTURES unless the user has. It runs before project(), which would
# otherwise settle on nvcc's own default.

function(cufault_choose_architectures)
  execute_process(
    COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE cards RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30
  )
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${cards}")
  if(failed OR NOT architectures)
    set(architectures 90) # Machine code for H100, and PTX for what came after it.
  endif()
  list(REMOVE_DUPLICATES architectures)
  string(REPLACE "." "" architectures "${architectures}")
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The GPUs to build for")
endfunction()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
  cufault_choose_architectures()
endif()
