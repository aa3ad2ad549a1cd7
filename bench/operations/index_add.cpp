#include <cufault/base/text.hpp>

#include "../support/inputs.hpp"
#include "../support/workload.hpp"

namespace cufault::benchmarks {
namespace {

using ops::Type;

struct IndexAdd {
  std::int64_t added_rows;
  std::int64_t rows;
  std::int64_t width;

  [[nodiscard]] std::string name() const {
    return concat("index_add/", shape_name({added_rows, width}), "_into_", rows, "/fp32");
  }

  /// The source is read, and its rows of the table are read and written.
  [[nodiscard]] std::uint64_t bytes() const {
    return (3 * bytes_of(Type::fp32, {added_rows, width})) + bytes_of(Type::int64, {added_rows});
  }

  void operator()(Bench& bench) const {
    Random random;
    const auto added = random.uniform(Type::fp32, {added_rows, width}, -1, 1);
    const auto chosen = random.distinct({added_rows}, rows);
    const std::vector<double> zeros(static_cast<std::size_t>(rows * width));
    const ops::Tensor source(Type::fp32, added, bench.stream());
    const ops::Tensor indices(Type::int64, chosen, bench.stream());
    const ops::Tensor expected(Type::fp32,
                               ops::reference::index_add({{rows, width}, zeros}, chosen, 0, added),
                               bench.stream());
    ops::Tensor data(Type::fp32, {rows, width});
    measure_variants(bench, {.operation = "index_add",
                             .inputs = {indices, source},
                             .output = data,
                             .expected = expected,
                             .adds_to_output = true,
                             .bytes = bytes(),
                             .ranges = {{indices, 0, static_cast<float>(rows - 1)}},
                             .run = [&](ops::Context& context, Checks checks) {
                               ops::index_add(context, checks, data, indices, 0, source);
                             }});
  }
};

}  // namespace

CUFAULT_BENCHMARKS(index_add) {
  const IndexAdd large{16'384, 50'257, 768};
  benchmarks.add(on_the_gpu(large.name(), 3 * large.bytes()), large);
  const IndexAdd small{64, 1'000, 768};
  benchmarks.add(in_a_pipeline(small.name()), small);
}

}  // namespace cufault::benchmarks
