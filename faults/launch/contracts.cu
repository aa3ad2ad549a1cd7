// Launches that break what the kernel or the launch itself has declared.

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

constexpr unsigned bound = 128;

__global__ void __launch_bounds__(bound) bounded_fill(int* values) {
  values[flat_index()] = fill_value;
}

}  // namespace

CUFAULT_CASE(block_above_launch_bounds, {
    .name = "launch/block_above_launch_bounds",
    .mistake = "A kernel declared with __launch_bounds__(128) is launched with 256 threads a "
               "block.",
    .remedy = "Use one constant for the bound and for the launch.",
    .expected = {.error = cudaErrorInvalidValue, .point = Point::launch, .observed_on = {90}},
}) {
  const unsigned threads = trial.faulty() ? 2 * bound : bound;
  Buffer<int> values = zeros(trial, 1024);
  trial.launch([&] {
    bounded_fill<<<blocks_for(values.size(), threads), threads, 0, trial.stream()>>>(values.data());
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(grid_not_multiple_of_cluster, {
    .name = "launch/grid_not_multiple_of_cluster",
    .mistake = "A grid of 5 blocks is launched in clusters of 2.",
    .remedy = "Round the grid up to a multiple of the cluster, and guard the extra blocks.",
    .expected = {.error = cudaErrorInvalidClusterSize, .point = Point::launch},
    .needs = {.attributes = {{cudaDevAttrClusterLaunch, "thread block clusters"}}},
}) {
  Buffer<int> values = zeros(trial, std::size_t{5} * block_threads);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {.x = 2, .y = 1, .z = 1};
  cudaLaunchConfig_t config{};
  config.gridDim = trial.faulty() ? 5 : 6;
  config.blockDim = block_threads;
  config.stream = trial.stream();
  config.attrs = &cluster;
  config.numAttrs = 1;
  trial.launch([&] { return cudaLaunchKernelEx(&config, fill, values.data(), values.size()); });
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
