// Grids and blocks of the wrong shape.

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

void fill_with(Trial& trial, std::size_t size, dim3 grid, dim3 block) {
  Buffer<int> values = uncleared(trial, size);
  trial.launch([&] { fill<<<grid, block, 0, trial.stream()>>>(values.data(), size); });
  sync_and_verify_filled(trial, values);
}

}  // namespace

CUFAULT_CASE(block_too_large, {
    .name = "launch/block_too_large",
    .mistake = "A block of 64 x 32 keeps each side under 1,024, but has 2,048 threads.",
    .remedy = "Keep the product of a block's sides within cudaDevAttrMaxThreadsPerBlock.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  const dim3 block(trial.faulty() ? 64 : 32, 32);
  fill_with(trial, 4096, blocks_for(4096, block.x * block.y), block);
}

CUFAULT_CASE(block_too_deep, {
    .name = "launch/block_too_deep",
    .mistake = "128 channels are put on a block's z axis, which holds only 64.",
    .remedy = "Put the longest side on x, which also coalesces memory accesses.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  const unsigned channels = 2 * device_attribute(cudaDevAttrMaxBlockDimZ);
  fill_with(trial, channels, 1, trial.faulty() ? dim3(1, 1, channels) : dim3(channels));
}

CUFAULT_CASE(grid_and_block_swapped, {
    .name = "launch/grid_and_block_swapped",
    .mistake = "The launch reads <<<threads, blocks>>>, which works until the input is large.",
    .remedy = "Give the grid first and the block second.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  constexpr std::size_t size = 1'000'000;
  const unsigned blocks = blocks_for(size);
  fill_with(trial, size, trial.faulty() ? block_threads : blocks,
            trial.faulty() ? blocks : block_threads);
}

CUFAULT_CASE(empty_grid, {
    .name = "launch/empty_grid",
    .mistake = "A filter leaves no elements, and the next kernel is launched with 0 blocks.",
    .remedy = "Return before the launch when there is no work.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  const std::vector<float> scores{0.1F, 0.3F, 0.2F};
  const std::size_t survivors =
      std::ranges::count_if(scores, [](float score) { return score > 0.5F; });
  Buffer<int> boxes(survivors);
  if (trial.faulty() || survivors > 0) {
    launch_fill(trial, boxes.data(), survivors);
  }
  fill_and_verify(trial);
}

CUFAULT_CASE(batch_on_grid_y, {
    .name = "launch/batch_on_grid_y",
    .mistake = "Each of 65,536 rows gets a block along the grid's y axis, which holds 65,535.",
    .remedy = "Put the side that grows with the input on x, or loop over it in the kernel.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  constexpr unsigned width = 32;
  const unsigned rows = device_attribute(cudaDevAttrMaxGridDimY) + 1;
  fill_with(trial, std::size_t{rows} * width, trial.faulty() ? dim3(1, rows) : dim3(rows), width);
}

CUFAULT_CASE(grid_rounded_down, {
    .name = "launch/grid_rounded_down",
    .mistake = "The grid is size / threads, so the elements of the last, partial block are left "
               "out.",
    .remedy = "Round up: (size + threads - 1) / threads.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  constexpr unsigned size = 1000;
  fill_with(trial, size, trial.faulty() ? size / block_threads : blocks_for(size), block_threads);
}

}  // namespace cufault::faults
