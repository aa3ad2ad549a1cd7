#include <cfloat>

#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

struct BatchNorm {
  ops::Shape shape;

  [[nodiscard]] std::string name() const {
    return concat("batch_norm/", shape_name(shape), "/fp32");
  }

  /// One read and one write, although a batch that the chip cannot hold must be read twice.
  [[nodiscard]] std::uint64_t bytes() const { return 2 * bytes_of(Type::fp32, shape); }

  void operator()(Bench& bench) const {
    const ops::Shape channels{shape.at(1)};
    Random random;
    const auto values = random.uniform(Type::fp32, shape, -1, 3);
    const auto weights = random.uniform(Type::fp32, channels, 0.5, 2);
    const auto biases = random.uniform(Type::fp32, channels, -1, 1);
    const ops::Tensor input(Type::fp32, values, bench.stream());
    const ops::Tensor weight(Type::fp32, weights, bench.stream());
    const ops::Tensor bias(Type::fp32, biases, bench.stream());
    const ops::Tensor expected(
        Type::fp32, ops::reference::batch_norm(values, weights, biases).output, bench.stream());
    ops::Tensor running_mean(Type::fp32, biases, bench.stream());
    ops::Tensor running_variance(Type::fp32, weights, bench.stream());
    ops::Tensor output(Type::fp32, shape);
    const ops::BatchNormOptions options{.weight = weight,
                                        .bias = bias,
                                        .running_mean = running_mean,
                                        .running_variance = running_variance};
    measure_variants(bench, {.operation = "batch_norm",
                             .inputs = {input, running_mean, running_variance, weight, bias},
                             .output = output,
                             .expected = expected,
                             .tolerance = 1e-5,
                             .bytes = bytes(),
                             .ranges = {{input, -FLT_MAX, FLT_MAX}},
                             .run = [&](ops::Context& context, Checks checks) {
                               ops::batch_norm(context, checks, input, output, options);
                             }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(batch_norm) {
  const BatchNorm large{{64, 64, 56, 56}};
  benchmarks.add(on_the_gpu(large.name(), 2 * large.bytes()), large);
  const BatchNorm small{{8, 64, 8, 8}};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
