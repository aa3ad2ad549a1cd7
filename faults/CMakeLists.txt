# A new file in a family's folder joins the catalogue by itself, so adding a case touches one file.
file(GLOB sources CONFIGURE_DEPENDS */*.cu)
list(FILTER sources EXCLUDE REGEX "/architecture/image\\.cu$")
cufault_add_suite(catalogue ${sources} NO_CTEST)
target_link_libraries(catalogue PRIVATE cufault::ops cufault::system)
cufault_install_program(catalogue libexec/cufault)
# The cases are about assert(), which a release build would remove.
target_compile_options(catalogue PRIVATE -UNDEBUG)
target_compile_definitions(catalogue PRIVATE CUFAULT_NEWEST_GPU=${CUFAULT_NEWEST_GPU})

function(add_image name)
  add_library(cufault_image_${name} OBJECT architecture/image.cu)
  target_compile_definitions(cufault_image_${name} PRIVATE CUFAULT_IMAGE=${name})
  set_target_properties(cufault_image_${name} PROPERTIES CUDA_ARCHITECTURES "${ARGN}")
  target_compile_features(cufault_image_${name} PRIVATE cuda_std_17)
  target_link_libraries(catalogue PRIVATE cufault_image_${name})
endfunction()

add_image(turing_cubin 75-real)
add_image(ampere_cubin 80-real)
add_image(every_cubin ${CUFAULT_EVERY_CUBIN})
add_image(oldest_ptx ${CUFAULT_OLDEST_GPU}-virtual)
add_image(newest_ptx ${CUFAULT_NEWEST_GPU}-virtual)

add_subdirectory(init/drivers)

# Lets `ctest --test-dir share/cufault/ctest` run the catalogue from an installation.
install(FILES installed-ctest.cmake DESTINATION share/cufault/ctest RENAME CTestTestfile.cmake)
