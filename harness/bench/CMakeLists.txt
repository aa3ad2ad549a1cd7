cufault_add_library(bench
  bench.cpp
  main.cpp
  resources.cpp
  sampler.cpp
  serve.cpp
  timer.cpp
  timer_kernels.cu
)
target_link_libraries(cufault_bench PUBLIC cufault::suite PRIVATE benchmark::benchmark)
# The timer's kernels must run wherever a user's benchmarks do.
set_target_properties(cufault_bench PROPERTIES CUDA_ARCHITECTURES "${CUFAULT_EVERY_GPU}")
# A program with its own main() must be able to leave this one in the archive.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cufault_export(bench IN bench)
