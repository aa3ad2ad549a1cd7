#include <algorithm>

#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

struct Gather {
  ops::Shape data_shape;
  ops::Shape indices_shape;
  int axis;
  Type type = Type::fp32;

  [[nodiscard]] std::string name() const {
    return concat("gather/", shape_name(data_shape), "_by_", shape_name(indices_shape), "_axis",
                  axis, '/', name_of(type));
  }

  [[nodiscard]] ops::Shape output_shape() const {
    return ops::gathered_shape(data_shape, indices_shape, axis);
  }

  [[nodiscard]] std::uint64_t bytes() const {
    return (2 * bytes_of(type, output_shape())) + bytes_of(Type::int64, indices_shape);
  }

  void add_to(BenchmarkList& benchmarks) const {
    benchmarks.add(on_the_gpu(name(), bytes() + bytes_of(type, data_shape)), *this);
  }

  void operator()(Bench& bench) const {
    ops::Shape period = data_shape;
    if (axis > 0) {
      period.front() = std::min<std::int64_t>(period.front(), 7);
    }
    const std::int64_t extent = data_shape.at(static_cast<std::size_t>(axis));
    Random random;
    const auto some_data = random.uniform(type, period, -1, 1);
    const auto chosen = random.distinct(indices_shape, extent);
    const ops::Tensor data = repeat(type, some_data, data_shape, bench.stream());
    const ops::Tensor indices(Type::int64, chosen, bench.stream());
    const ops::Tensor expected = repeat(type, ops::reference::gather(some_data, chosen, axis),
                                        output_shape(), bench.stream());
    ops::Tensor output(type, output_shape());
    measure_variants(
        bench, {.operation = "gather",
                .inputs = {data, indices},
                .axis = axis,
                .output = output,
                .expected = expected,
                .bytes = bytes(),
                .ranges = {{indices, static_cast<float>(-extent), static_cast<float>(extent - 1)}},
                .run = [&](ops::Context& context, Checks checks) {
                  ops::gather(context, checks, data, indices, axis, output);
                }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(gather) {
  for (Gather each : std::initializer_list<Gather>{
           {{3, 2}, {2, 2}, 0},
           {{3, 2}, {1, 2}, 1},
           {{3, 2, 3}, {1, 2, 1}, 1},
           {{50'257, 768}, {16, 1'024}, 0},
           {{1'024, 512, 32, 4}, {128, 2, 2}, 1},
           {{512, 128, 4, 128}, {4, 1, 1}, 2},
       }) {
    for (const Type type : {Type::fp32, Type::fp16}) {
      each.type = type;
      each.add_to(benchmarks);
    }
  }
  Gather{{4'194'304, 16}, {4'194'304}, 0}.add_to(benchmarks);
  const Gather small{{1'000, 768}, {64}, 0};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
