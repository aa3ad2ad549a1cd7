# A new file in operations/ joins the benchmarks by itself.
file(GLOB sources CONFIGURE_DEPENDS operations/*.cpp operations/*.cu support/*.cpp support/*.cu)
add_library(cufault_benchmarks SHARED ${sources} pytorch/rivals.cpp)
target_link_libraries(cufault_benchmarks PRIVATE cufault::bench cufault::ops)
# In a Python process, PyTorch's CUDA runtime and ours must not see each other's symbols.
target_link_options(cufault_benchmarks PRIVATE LINKER:--exclude-libs,ALL)

add_executable(benchmarks main.cpp)
target_link_libraries(benchmarks PRIVATE cufault_benchmarks CUDA::toolkit)

set(folder libexec/cufault)
set_target_properties(benchmarks cufault_benchmarks PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
  INSTALL_RPATH "$ORIGIN"
)
install(TARGETS benchmarks cufault_benchmarks DESTINATION ${folder})

configure_file(pytorch/pytorch.py "${PROJECT_BINARY_DIR}/${folder}/pytorch" COPYONLY)
install(PROGRAMS pytorch/pytorch.py DESTINATION ${folder} RENAME pytorch)

# Distributions have only a shared Google Benchmark, which a bare node would lack.
get_target_property(kind benchmark::benchmark TYPE)
if(kind STREQUAL SHARED_LIBRARY)
  install(IMPORTED_RUNTIME_ARTIFACTS benchmark::benchmark LIBRARY DESTINATION ${folder})
endif()
