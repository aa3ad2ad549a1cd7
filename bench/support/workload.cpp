#include "workload.hpp"

#include <cufault/base/text.hpp>

#include "agreement.hpp"
#include "rivals.hpp"

namespace cufault::benchmarks {
namespace {

std::vector<std::string> own_variants() {
  return {"off", "hard", "soft", "prepass", "minmax", "sync", std::string(blocking_variant)};
}

}  // namespace

BenchmarkInfo on_the_gpu(const std::string& name, std::uint64_t bytes) {
  std::vector<std::string> variants = own_variants();
  const std::vector<std::string> rivals = rival_variants();
  variants.insert(variants.end() - 1, rivals.begin(), rivals.end());
  // Twice the bytes, so that a small card is not filled, and for PyTorch's temporaries.
  const std::uint64_t memory = (rivals.empty() ? 2 : 6) * bytes;
  return {.name = name, .variants = std::move(variants), .needs = {.memory = memory}};
}

BenchmarkInfo in_a_pipeline(const std::string& name) {
  return {.name = "pipeline/" + name, .variants = own_variants(), .modes = {Mode::pipeline}};
}

void measure_variants(Bench& bench, const Workload& workload) {
  cudaStream_t stream = bench.stream();
  ops::Context context(stream);
  CheckLog log;
  HostValidator on_host(context);
  const auto unchecked = [&] { workload.run(context, Checks::off()); };

  bench.add("off", unchecked);
  bench.add("hard", [&] { workload.run(context, Checks::hard()); });
  bench.add("soft", [&] { workload.run(context, Checks::soft(log)); });
  bench.add("prepass", [&] {
    for (const Range& range : workload.ranges) {
      assert_in_range(context, range);
    }
    unchecked();
  });
  bench.add("minmax", [&] {
    on_host.require(workload.ranges);
    unchecked();
  });
  bench.add("sync", [&] {
    unchecked();
    check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  });
  add_rivals(bench, workload);

  bench.measure({
      .bytes = workload.bytes,
      .reset =
          [&] {
            workload.adds_to_output ? zero(workload.output, stream)
                                    : poison(workload.output, stream);
          },
      .is_right =
          [&] {
            log.throw_if_failed();
            return agree(workload.output, workload.expected, workload.tolerance, stream);
          },
  });
}

std::string shape_name(const ops::Shape& shape) {
  std::string name;
  for (const std::int64_t extent : shape) {
    name += concat(name.empty() ? "" : "x", extent);
  }
  return name;
}

std::uint64_t bytes_of(ops::Type type, const ops::Shape& shape) {
  return ops::Input(nullptr, type, shape).bytes();
}

}  // namespace cufault::benchmarks
