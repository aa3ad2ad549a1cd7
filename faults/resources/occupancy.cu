// More threads than the multiprocessors can hold at once.

#include <array>

#include "../support/device.hpp"
#include "../support/fill.cuh"

// The host compiler does not know this pragma.
#ifdef __CUDA_ARCH__
#define CUFAULT_UNROLL _Pragma("unroll")
#else
#define CUFAULT_UNROLL
#endif

namespace cufault::faults {
namespace {

/// Keeps 160 values live through every round, so each takes a register. The number of rounds is
/// known only at run time, or the compiler would fold them away.
__host__ __device__ unsigned mix(unsigned seed, int rounds) {
  constexpr unsigned live = 160;
  unsigned state[live];  // NOLINT(*-avoid-c-arrays): std::array has no device code.
  CUFAULT_UNROLL
  for (unsigned index = 0; index < live; ++index) {
    state[index] = seed + index;
  }
  for (int round = 0; round < rounds; ++round) {
    CUFAULT_UNROLL
    for (unsigned index = 0; index < live; ++index) {
      state[index] = (state[index] * state[(index + 1) % live]) + seed;
    }
  }
  unsigned sum = 0;
  CUFAULT_UNROLL
  for (const unsigned value : state) {
    sum += value;
  }
  return sum;
}

__global__ void write_mixed(unsigned* values, int rounds) {
  values[threadIdx.x] = mix(threadIdx.x, rounds);
}

}  // namespace

CUFAULT_CASE(too_many_registers, {
    .name = "resources/too_many_registers",
    .mistake = "A kernel that needs over 160 registers a thread is launched with 1,024 threads a "
               "block.",
    .remedy = "Take the block size from cudaFuncGetAttributes, or cap registers with "
              "__launch_bounds__.",
    .expected = {.error = cudaErrorLaunchOutOfResources, .point = Point::launch},
}) {
  constexpr int rounds = 3;
  cudaFuncAttributes kernel{};
  check(cudaFuncGetAttributes(&kernel, write_mixed), "cudaFuncGetAttributes");
  const int threads =
      trial.faulty() ? device_attribute(cudaDevAttrMaxThreadsPerBlock) : kernel.maxThreadsPerBlock;
  Buffer<unsigned> values(threads);
  trial.launch([&] { write_mixed<<<1, threads, 0, trial.stream()>>>(values.data(), rounds); });
  trial.sync();
  std::vector<unsigned> reference(threads);
  std::ranges::generate(reference, [seed = 0U]() mutable { return mix(seed++, rounds); });
  trial.verify("the values match the CPU's", values.to_host(trial.stream()) == reference);
}

CUFAULT_CASE(cooperative_grid_too_large, {
    .name = "resources/cooperative_grid_too_large",
    .mistake = "A cooperative launch has one block more than the GPU can hold at once.",
    .remedy = "Size the grid from the kernel's occupancy and the number of multiprocessors.",
    .expected = {.error = cudaErrorCooperativeLaunchTooLarge, .point = Point::launch},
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
