# What this nvcc can build for, whatever CMAKE_CUDA_ARCHITECTURES says:
#   CUFAULT_OLDEST_GPU, CUFAULT_NEWEST_GPU
#   CUFAULT_EVERY_CUBIN  machine code for each generation
#   CUFAULT_EVERY_GPU    that, and PTX that any GPU can compile

execute_process(
  COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code
  OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY
)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(SORT known COMPARE NATURAL)
list(GET known 0 CUFAULT_OLDEST_GPU)
list(GET known -1 CUFAULT_NEWEST_GPU)

# A cubin runs on later GPUs of its own generation, so each generation's first is enough.
list(FILTER known INCLUDE REGEX "^(${CUFAULT_OLDEST_GPU}|.*0)$")
list(TRANSFORM known APPEND -real OUTPUT_VARIABLE CUFAULT_EVERY_CUBIN)
set(CUFAULT_EVERY_GPU ${CUFAULT_EVERY_CUBIN} ${CUFAULT_OLDEST_GPU}-virtual)

message(STATUS "cufault: CUDA ${CUDAToolkit_VERSION}, architectures ${CMAKE_CUDA_ARCHITECTURES}")
