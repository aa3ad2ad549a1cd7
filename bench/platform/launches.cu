// The driver's overhead for launching a kernel.

#include <cufault/bench.hpp>

namespace cufault::bench {
namespace {

__global__ void set_flag(int* flag) { *flag = 1; }

void measure_launch(Bench& bench, bool waits) {
  cudaStream_t stream = bench.stream();
  Buffer<int> flag(1);
  bench.add("default", [&] {
    set_flag<<<1, 1, 0, stream>>>(flag.data());
    if (waits) {
      check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    }
  });
  bench.measure({
      .reset = [&] { check(cudaMemsetAsync(flag.data(), 0, flag.bytes(), stream)); },
      .is_right = [&] { return flag.to_host(stream).front() == 1; },
  });
}

}  // namespace

CUFAULT_BENCHMARKS(launches) {
  benchmarks.add({.name = "launch/queued", .variants = {"default"}, .modes = {Mode::pipeline}},
                 [](Bench& bench) { measure_launch(bench, /*waits=*/false); });
  benchmarks.add({.name = "launch/round_trip", .variants = {"default"}, .modes = {Mode::pipeline}},
                 [](Bench& bench) { measure_launch(bench, /*waits=*/true); });
}

}  // namespace cufault::bench
