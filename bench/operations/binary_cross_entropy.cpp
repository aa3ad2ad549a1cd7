#include <algorithm>

#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

struct BinaryCrossEntropy {
  std::int64_t count;

  [[nodiscard]] std::string name() const { return concat("binary_cross_entropy/", count, "/fp32"); }
  [[nodiscard]] std::uint64_t bytes() const { return 2 * bytes_of(Type::fp32, {count}); }

  void operator()(Bench& bench) const {
    const ops::Shape period{std::min<std::int64_t>(count, 1'000'003)};
    Random random;
    const auto some_inputs = random.uniform(Type::fp32, period, 0, 1);
    const auto some_targets = random.uniform(Type::fp32, period, 0, 1);
    const auto some_losses =
        ops::reference::binary_cross_entropy(some_inputs, some_targets, ops::Reduction::none);
    const ops::Tensor inputs = repeat(Type::fp32, some_inputs, {count}, bench.stream());
    const ops::Tensor targets = repeat(Type::fp32, some_targets, {count}, bench.stream());
    const ops::Tensor expected(Type::fp32, mean_of_repeated(some_losses, count), bench.stream());
    ops::Tensor loss(Type::fp32, {});
    measure_variants(bench, {.operation = "binary_cross_entropy",
                             .inputs = {inputs, targets},
                             .output = loss,
                             .expected = expected,
                             .tolerance = 1e-6,
                             .bytes = bytes(),
                             .ranges = {{inputs, 0, 1}, {targets, 0, 1}},
                             .run = [&](ops::Context& context, Checks checks) {
                               ops::binary_cross_entropy(context, checks, inputs, targets, loss);
                             }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(binary_cross_entropy) {
  const BinaryCrossEntropy large{std::int64_t{1} << 26U};
  benchmarks.add(on_the_gpu(large.name(), large.bytes()), large);
  const BinaryCrossEntropy small{4'096};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
