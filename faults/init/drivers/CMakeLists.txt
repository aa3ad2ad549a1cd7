# What cases put in the real driver's way. Each libcuda.so.1 has a folder of its
# own under libexec, where no loader looks unless a case tells it to.

set(drivers "${PROJECT_BINARY_DIR}/libexec/cufault/drivers")

function(add_driver_module target path source)
  get_filename_component(folder "${drivers}/${path}" DIRECTORY)
  get_filename_component(file "${path}" NAME)
  add_library(${target} MODULE ${source})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${folder}" OUTPUT_NAME "${file}" PREFIX "" SUFFIX ""
  )
  target_compile_features(${target} PRIVATE cxx_std_20)
  cufault_link_statically(${target})
  add_dependencies(catalogue ${target})
endfunction()

function(add_stand_in name version result)
  add_driver_module(cufault_${name}_driver ${name}/libcuda.so.1 fake_driver.cpp)
  target_compile_definitions(cufault_${name}_driver PRIVATE
    CUFAULT_DRIVER_VERSION=${version} CUFAULT_DRIVER_RESULT=${result}
  )
endfunction()

function(add_hider name library)
  add_driver_module(cufault_hide_${name} hide-${name}.so hide_library.cpp)
  target_compile_definitions(cufault_hide_${name} PRIVATE CUFAULT_HIDDEN_LIBRARY="${library}")
endfunction()

add_hider(driver libcuda.so)
add_hider(jit-compiler libnvidia-ptxjitcompiler.so)
add_stand_in(old 11040 0)
# It answers as the toolkit's stub does, which is not ours to pass on: CUDA_ERROR_STUB_LIBRARY.
add_stand_in(stub 0 34)
file(WRITE "${drivers}/empty/libcuda.so.1" "")

install(DIRECTORY "${drivers}" DESTINATION libexec/cufault)
