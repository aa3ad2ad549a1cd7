// A hand-written NMS that was sized for fewer boxes.

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

/// Marks each box that a better one overlaps. Boxes are equal segments of a line, best first.
__global__ void suppress(int* suppressed, const int* starts, std::size_t boxes, int length) {
  if (const std::size_t box = flat_index(); box < boxes) {
    for (std::size_t better = 0; better < box; ++better) {
      if (2 * abs(starts[box] - starts[better]) < length) {
        suppressed[box] = 1;
      }
    }
  }
}

}  // namespace

CUFAULT_CASE(nms_block_too_large, {
    .name = "resources/nms_block_too_large",
    .mistake = "An NMS kernel has one block with a thread for each box, and a lower threshold lets "
               "1,100 boxes through.",
    .remedy = "Fix the block's size, and let the grid grow with the input.",
    .expected = seen_on_h100(refused_launch(bad_dimensions)),
}) {
  constexpr int length = 10;
  const int boxes = device_attribute(cudaDevAttrMaxThreadsPerBlock) + 76;
  std::vector<int> starts(boxes);
  std::vector<int> is_duplicate(boxes);
  for (int box = 0; box < boxes; ++box) {  // Each object is found twice.
    is_duplicate[box] = box % 2;
    starts[box] = (box / 2 * 2 * length) + is_duplicate[box];
  }
  const Buffer<int> input(starts, trial.stream());
  Buffer<int> suppressed = zeros(trial, boxes);
  const unsigned threads = trial.faulty() ? boxes : block_threads;
  trial.launch([&] {
    suppress<<<blocks_for(boxes, threads), threads, 0, trial.stream()>>>(
        suppressed.data(), input.data(), boxes, length);
  });
  sync_and_verify(trial, "each duplicate is suppressed", suppressed, is_duplicate);
}

}  // namespace cufault::faults
