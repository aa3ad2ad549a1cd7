cufault_add_library(bench
  bench.cpp
  main.cpp
  resources.cpp
  sampler.cpp
  serve.cpp
  timer.cpp
  timer_kernels.cu
)
target_link_libraries(cufault_bench PUBLIC cufault::suite)

# Google Benchmark's ABI changes between releases, so an installation brings the one that it was
# built with. It is one file under its soname, since a wheel can hold no link.
get_target_property(configurations benchmark::benchmark IMPORTED_CONFIGURATIONS)
list(GET configurations 0 configuration)
get_target_property(file benchmark::benchmark IMPORTED_LOCATION_${configuration})
get_target_property(name benchmark::benchmark IMPORTED_SONAME_${configuration})
if(NOT name)
  set(name libbenchmark.a)
endif()
file(REAL_PATH "${file}" file)
install(FILES "${file}" DESTINATION libexec/cufault RENAME ${name})
target_link_libraries(cufault_bench PRIVATE
  "$<BUILD_INTERFACE:benchmark::benchmark>"
  "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/libexec/cufault/${name}>"
)

# The timer's kernels must run wherever a user's benchmarks do.
set_target_properties(cufault_bench PROPERTIES CUDA_ARCHITECTURES "${CUFAULT_EVERY_GPU}")
# A program with its own main() must be able to leave this one in the archive.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cufault_export(bench IN bench)
