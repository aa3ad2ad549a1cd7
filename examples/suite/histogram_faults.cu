// A suite for a kernel of your own, and for the host function that launches it.

#include <cassert>
#include <stdexcept>
#include <vector>

#include <cufault/suite.hpp>

namespace {

using cufault::Buffer;
using cufault::DeviceAssert;
using cufault::GpuUse;
using cufault::Point;

__global__ void count_values(const int* values, int* counts, int bins) {
  const int value = values[threadIdx.x];
  assert(value >= 0 && value < bins);
  atomicAdd(&counts[value], 1);
}

void check_bins(int bins) {
  if (bins < 1) {
    throw std::invalid_argument("histogram: bins must be at least 1");
  }
}

void histogram(const Buffer<int>& values, Buffer<int>& counts, cudaStream_t stream) {
  const auto bins = static_cast<int>(counts.size());
  check_bins(bins);
  count_values<<<1, values.size(), 0, stream>>>(values.data(), counts.data(), bins);
}

}  // namespace

CUFAULT_CASE(value_past_last_bin, {
    .name = "histogram/value_past_last_bin",
    .mistake = "A value equals the number of bins.",
    .remedy = "Clamp values, or add a bin.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .assertion = DeviceAssert{.condition = "value < bins"}},
}) {
  const Buffer<int> values({0, 2, 2, trial.faulty() ? 3 : 1}, trial.stream());
  Buffer<int> counts({0, 0, 0}, trial.stream());
  trial.launch([&] { histogram(values, counts, trial.stream()); });
  trial.sync();
  trial.verify("the counts are right", counts.to_host(trial.stream()) == std::vector{1, 1, 2});
}

CUFAULT_CASE(too_many_values, {
    .name = "histogram/too_many_values",
    .mistake = "There are more values than one block has threads.",
    .remedy = "Split the input.",
    .expected = {.error = cufault::runtime_version >= 13000 ? cudaErrorInvalidValue
                                                            : cudaErrorInvalidConfiguration,
                 .point = Point::launch},
}) {
  const int size = trial.faulty() ? 1025 : 1024;
  const Buffer<int> values(std::vector<int>(size), trial.stream());
  Buffer<int> counts(std::vector{0}, trial.stream());
  trial.launch([&] { histogram(values, counts, trial.stream()); });
  trial.sync();
  trial.verify("the count is right", counts.to_host(trial.stream()) == std::vector{size});
}

CUFAULT_CASE(no_bins, {
    .name = "histogram/no_bins",
    .mistake = "The histogram has no bins.",
    .remedy = "Give it at least one.",
    .expected = {.point = Point::call, .exception = "bins must be at least 1"},
    .needs = {.gpu = GpuUse::never},
}) {
  trial.call("check_bins", [&] { check_bins(trial.faulty() ? 0 : 1); });
}
