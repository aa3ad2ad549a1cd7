// Makes each kernel launch of a program take longer on the host, as a slower driver would. With it,
// repeatability.py checks that `cufault diff` sees a real slowdown. The program is linked with
// --wrap=__cudaPushCallConfiguration, which every `<<<...>>>` calls first.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdlib>

#include <cuda_runtime_api.h>

#include <cufault/base/number.hpp>

namespace {

std::chrono::nanoseconds launch_delay() {
  constexpr int max_nanoseconds = 1'000'000;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing in the program sets a variable.
  const char* const text = std::getenv("LAUNCH_DELAY_NANOSECONDS");
  const int wanted = cufault::parse_number(text == nullptr ? "" : text).value_or(0);
  return std::chrono::nanoseconds(std::min(wanted, max_nanoseconds));
}

}  // namespace

extern "C" {

unsigned push_configuration(dim3 grid, dim3 block, std::size_t shared_bytes,
                            cudaStream_t stream) asm("__real___cudaPushCallConfiguration");
unsigned delay_and_push(dim3 grid, dim3 block, std::size_t shared_bytes,
                        cudaStream_t stream) asm("__wrap___cudaPushCallConfiguration");

unsigned delay_and_push(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  static const auto delay = launch_delay();
  const auto end = std::chrono::steady_clock::now() + delay;
  while (std::chrono::steady_clock::now() < end) {
  }
  return push_configuration(grid, block, shared_bytes, stream);
}
}
