# A wheel installs this as lib/cmake/cufault/cufault-config.cmake in the Python environment. CMake
# looks there when the environment's bin/ is on PATH, but never in site-packages.

file(GLOB _cufault_configs
  "${CMAKE_CURRENT_LIST_DIR}/../../python*/*-packages/cufault/lib/cmake/cufault/cufault-config.cmake"
  "${CMAKE_CURRENT_LIST_DIR}/../../../lib64/python*/*-packages/cufault/lib/cmake/cufault/cufault-config.cmake"
  "${CMAKE_CURRENT_LIST_DIR}/../../../cufault/lib/cmake/cufault/cufault-config.cmake" # pip --target
)
if(NOT _cufault_configs)
  set(cufault_FOUND FALSE)
  set(cufault_NOT_FOUND_MESSAGE "Set cufault_ROOT to the folder of the Python package cufault.")
  return()
endif()
list(GET _cufault_configs 0 _cufault_config)
get_filename_component(_cufault_config "${_cufault_config}" ABSOLUTE)
include("${_cufault_config}")
