// More threads than the multiprocessors can hold at once.

#include <array>

#include "../support/fill.cuh"
#include "../support/heavy_kernel.hpp"
#include "../support/values.hpp"

namespace cufault::faults {

CUFAULT_CASE(too_many_registers, {
    .name = "resources/too_many_registers",
    .mistake = "A kernel that needs over 160 registers a thread is launched with 1,024 threads a "
               "block.",
    .remedy = "Take the block size from cudaFuncGetAttributes, or cap registers with "
              "__launch_bounds__.",
    .expected = refused_launch(cudaErrorLaunchOutOfResources),
}) {
  const int threads =
      trial.faulty() ? device_attribute(cudaDevAttrMaxThreadsPerBlock) : max_heavy_threads();
  Buffer<unsigned> values(threads);
  trial.launch([&] { queue_heavy_kernel(trial.stream(), values); });
  sync_and_verify(trial, "the values match the CPU's", values, heavy_results(threads));
}

CUFAULT_CASE(cooperative_grid_too_large, {
    .name = "resources/cooperative_grid_too_large",
    .mistake = "A cooperative launch has one block more than the GPU can hold at once.",
    .remedy = "Size the grid from the kernel's occupancy and the number of multiprocessors.",
    .expected = refused_launch(cudaErrorCooperativeLaunchTooLarge),
    .needs = {.attributes = {{cudaDevAttrCooperativeLaunch, "cooperative launches"}}},
}) {
  int blocks_each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, fill, block_threads, 0),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  const int resident = blocks_each * device_attribute(cudaDevAttrMultiProcessorCount);
  const int blocks = trial.faulty() ? resident + 1 : resident;
  std::size_t size = std::size_t{block_threads} * blocks;
  Buffer<int> values = zeros(trial, size);
  int* target = values.data();
  std::array<void*, 2> arguments{static_cast<void*>(&target), &size};
  // The kernel has no grid sync, so it would end even if the launch were wrongly accepted.
  trial.launch([&] {
    return cudaLaunchCooperativeKernel(fill, blocks, block_threads, arguments.data(), 0,
                                       trial.stream());
  });
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
