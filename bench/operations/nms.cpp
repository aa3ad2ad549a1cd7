#include <cfloat>

#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

constexpr float threshold = 0.5F;  // As in pytorch/pytorch.py.

/// Boxes of 16 to 200 pixels a side that start anywhere in 640 x 640. On whole pixels, float32 and
/// float64 cannot disagree about an overlap.
ops::HostTensor scattered_boxes(Random& random, std::int64_t count) {
  ops::HostTensor boxes = random.uniform(Type::int32, {count, 4}, 0, 640);
  const ops::HostTensor sides = random.uniform(Type::int32, {count, 4}, 16, 201);
  for (std::size_t at = 0; at < boxes.values.size(); ++at) {
    if (at % 4 >= 2) {
      boxes.values[at] = boxes.values[at - 2] + sides.values[at];
    }
  }
  return boxes;
}

struct Nms {
  std::int64_t count;

  [[nodiscard]] std::string name() const { return concat("nms/", count, "/fp32"); }

  [[nodiscard]] std::uint64_t bytes() const {
    return bytes_of(Type::fp32, {count, 5}) + bytes_of(Type::int64, {count});
  }

  void operator()(Bench& bench) const {
    Random random;
    const auto corners = scattered_boxes(random, count);
    const auto ranks = random.distinct({count}, count);
    const ops::Tensor boxes(Type::fp32, corners, bench.stream());
    const ops::Tensor scores(Type::fp32, ranks, bench.stream());
    const ops::Tensor expected(Type::int64, ops::reference::nms(corners, ranks, threshold),
                               bench.stream());
    ops::Tensor kept(Type::int64, {count});
    ops::Tensor kept_count(Type::int64, {});
    measure_variants(bench, {.operation = "nms",
                             .inputs = {boxes, scores},
                             .output = kept,
                             .expected = expected,
                             .bytes = bytes(),
                             // A range finds NaN, but cannot find an inverted box.
                             .ranges = {{boxes, -FLT_MAX, FLT_MAX}, {scores, -FLT_MAX, FLT_MAX}},
                             .run = [&](ops::Context& context, Checks checks) {
                               ops::nms(context, checks, boxes, scores, threshold, kept,
                                        kept_count);
                             }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(nms) {
  const Nms large{25'200};
  benchmarks.add(on_the_gpu(large.name(), 100 * large.bytes()), large);
  const Nms small{100};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
