#include <cufault/core.hpp>

#include "agreement.hpp"

namespace cufault::benchmarks {
namespace {

/// As floats, which hold every index that a benchmark gives.
template <class T>
__global__ void find_difference(const T* actual, const T* expected, std::int64_t count,
                                float tolerance, int* found) {
  for (std::int64_t at = (blockIdx.x * blockDim.x) + threadIdx.x; at < count;
       at += std::int64_t{gridDim.x} * blockDim.x) {
    const auto wanted = static_cast<float>(expected[at]);
    if (!(fabsf(static_cast<float>(actual[at]) - wanted) <= tolerance * (1 + fabsf(wanted)))) {
      *found = 1;
    }
  }
}

void fill_bytes(const ops::Output& output, int byte, cudaStream_t stream) {
  check(cudaMemsetAsync(output.data, byte, output.bytes(), stream), "cudaMemsetAsync");
}

}  // namespace

void poison(const ops::Output& output, cudaStream_t stream) { fill_bytes(output, 0x7F, stream); }

void zero(const ops::Output& output, cudaStream_t stream) { fill_bytes(output, 0, stream); }

bool agree(const ops::Input& actual, const ops::Input& expected, double tolerance,
           cudaStream_t stream) {
  if (actual.type != expected.type || actual.shape != expected.shape) {
    return false;
  }
  Buffer<int> found(std::vector<int>{0}, stream);
  ops::with_type(actual.type, [&]<class T>(T /*tag*/) {
    find_difference<<<1024, 256, 0, stream>>>(static_cast<const T*>(actual.data),
                                              static_cast<const T*>(expected.data), actual.count(),
                                              static_cast<float>(tolerance), found.data());
  });
  check(cudaGetLastError(), "find_difference");
  return found.to_host(stream).front() == 0;
}

}  // namespace cufault::benchmarks
