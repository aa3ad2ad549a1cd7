// A suite for a kernel of your own, and for the host function that launches it.

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>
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

constexpr int entropy_bins = 256;

/// Each bin's share of the entropy, in bits.
__global__ void entropy_terms(const int* counts, float total, float* terms) {
  const float share = static_cast<float>(counts[threadIdx.x]) / total;
  terms[threadIdx.x] = -share * log2f(share);
}

/// The largest distance from the host's terms, or NaN if any term is one.
double entropy_error(const std::vector<int>& counts, int total, const std::vector<float>& terms) {
  double largest = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const double share = static_cast<double>(counts[bin]) / total;
    const double error = std::abs(terms[bin] + (share * std::log2(share)));
    largest = std::isnan(error) ? error : std::max(largest, error);
  }
  return largest;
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
  Buffer<int> counts(std::vector<int>{0}, trial.stream());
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

CUFAULT_CASE(entropy, {
    .name = "histogram/entropy",
    .claim = "Each bin's term of the entropy is within 1e-7 bits of the host's.",
}) {
  std::vector<int> counts(entropy_bins);
  std::iota(counts.begin(), counts.end(), 1);
  const int total = std::reduce(counts.begin(), counts.end());
  const Buffer<int> input(counts, trial.stream());
  Buffer<float> output(entropy_bins);
  trial.launch([&] {
    entropy_terms<<<1, entropy_bins, 0, trial.stream()>>>(input.data(), static_cast<float>(total),
                                                          output.data());
  });
  trial.sync();
  const std::vector<float> terms = output.to_host(trial.stream());
  trial.digest("terms", terms);
  trial.bound("largest error", entropy_error(counts, total, terms), 1e-7, "bits");
}
