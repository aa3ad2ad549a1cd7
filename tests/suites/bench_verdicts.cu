// Benchmarks whose outcome is known. Each is in a family that is named after the status it must
// get.

#include <cstdint>
#include <map>
#include <vector>

#include <cufault/bench.hpp>

namespace {

using cufault::Bench;

__global__ void store_after(int* result, int value, std::int64_t cycles) {
  const std::int64_t start = clock64();
  while (clock64() - start < cycles) {
  }
  *result = value;
}

enum class Where { bench_stream, default_stream, own_stream };

struct Other {
  int value = 1;
  std::int64_t cycles = 200'000;
  int launches = 1;
  Where where = Where::bench_stream;
};

/// Times a kernel of 200,000 cycles against another, named "other".
auto against(Other other) {
  return [other](Bench& bench) {
    cufault::Buffer<int> result(1);
    const cufault::Stream own;
    const std::map<Where, cudaStream_t> streams{{Where::bench_stream, bench.stream()},
                                                {Where::default_stream, nullptr},
                                                {Where::own_stream, own.get()}};
    bench.add("base",
              [&] { store_after<<<1, 1, 0, bench.stream()>>>(result.data(), 1, Other{}.cycles); });
    bench.add("other", [&] {
      for (int count = 0; count < other.launches; ++count) {
        store_after<<<1, 1, 0, streams.at(other.where)>>>(result.data(), other.value, other.cycles);
      }
    });
    bench.measure({.reset = [&] { cufault::check(cudaMemset(result.data(), 0, result.bytes())); },
                   .is_right = [&] { return result.to_host(bench.stream()).front() == 1; }});
  };
}

}  // namespace

CUFAULT_BENCHMARKS(known) {
  const std::vector<std::string> both{"base", "other"};
  benchmarks.add({"measured/same", {"base", "other", "blocking"}}, against({}));
  benchmarks.add({"measured/a_tenth_longer", both}, against({.cycles = 220'000}));
  benchmarks.add({"measured/forgotten_stream", both},
                 against({.cycles = 220'000, .where = Where::default_stream}));
  benchmarks.add({"wrong_result/wrong_value", both}, against({.value = 2}));
  benchmarks.add({"wrong_result/no_launch", both}, against({.launches = 0}));
  benchmarks.add({"error/another_stream", both}, against({.where = Where::own_stream}));
  benchmarks.add({"error/variant_not_added", {"base", "third"}}, against({}));
  benchmarks.add({"error/never_measured", both}, [](Bench& /*bench*/) {});
  benchmarks.add(
      {.name = "skip/too_large", .variants = both, .needs = {.memory = std::uint64_t{1} << 50U}},
      against({}));
}
