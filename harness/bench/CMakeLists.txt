cufault_add_library(bench bench.cpp main.cpp resources.cpp sampler.cpp serve.cpp timer.cu)
target_link_libraries(cufault_bench PUBLIC cufault::suite PRIVATE benchmark::benchmark)
# The timer's kernels must run wherever a user's benchmarks do.
set_target_properties(cufault_bench PROPERTIES CUDA_ARCHITECTURES "${CUFAULT_EVERY_GPU}")
cufault_export(bench IN bench)
