#include <algorithm>

#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

struct CrossEntropy {
  std::int64_t rows;
  std::int64_t classes;
  Type type;

  [[nodiscard]] std::string name() const {
    return concat("cross_entropy/", shape_name({rows, classes}), '/', name_of(type));
  }

  [[nodiscard]] std::uint64_t bytes() const {
    return bytes_of(type, {rows, classes}) + bytes_of(Type::int64, {rows});
  }

  void operator()(Bench& bench) const {
    const std::int64_t period = std::min(rows, (4'000'000 / classes) + 1);
    Random random;
    const auto some_logits = random.uniform(type, {period, classes}, -4, 4);
    const auto some_labels = random.uniform(Type::int64, {period}, 0, static_cast<double>(classes));
    const auto some_losses = ops::reference::cross_entropy(some_logits, some_labels,
                                                           {.reduction = ops::Reduction::none});
    const ops::Tensor logits = repeat(type, some_logits, {rows, classes}, bench.stream());
    const ops::Tensor labels = repeat(Type::int64, some_labels, {rows}, bench.stream());
    const ops::Tensor expected(Type::fp32, mean_of_repeated(some_losses, rows), bench.stream());
    ops::Tensor loss(Type::fp32, {});
    measure_variants(bench, {.operation = "cross_entropy",
                             .inputs = {logits, labels},
                             .output = loss,
                             .expected = expected,
                             .tolerance = 1e-6,
                             .bytes = bytes(),
                             .ranges = {{labels, 0, static_cast<float>(classes - 1)}},
                             .run = [&](ops::Context& context, Checks checks) {
                               ops::cross_entropy(context, checks, logits, labels, loss);
                             }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(cross_entropy) {
  for (const CrossEntropy& each : std::initializer_list<CrossEntropy>{
           {1'048'576, 10, Type::fp32},
           {32'768, 1'000, Type::fp32},
           {32'768, 4'096, Type::bf16},
           {8'192, 50'257, Type::bf16},
           {8'192, 131'072, Type::bf16},
       }) {
    benchmarks.add(on_the_gpu(each.name(), each.bytes()), each);
  }
  const CrossEntropy small{64, 1'000, Type::fp32};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
