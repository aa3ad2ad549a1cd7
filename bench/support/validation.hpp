#pragma once

#include <memory>
#include <vector>

#include <cufault/ops/context.hpp>
#include <cufault/ops/view.hpp>

// The two usual ways to check input outside the kernel, written to be as quick as they can be.

namespace cufault::benchmarks {

/// Values that must all be from `low` to `high`. Their address is a multiple of 16.
struct Range {
  ops::Input values;
  float low = 0;
  float high = 0;
};

/// Queues a kernel that reads the values and asserts.
void assert_in_range(ops::Context& context, const Range& range);

/// Has the GPU find each range's minimum and maximum, and judges them on the host.
class HostValidator {
 public:
  explicit HostValidator(ops::Context& context);

  /// Waits for the stream once. Throws if a value is outside its range.
  void require(const std::vector<Range>& ranges);

 private:
  struct FreeHost {
    void operator()(float2* memory) const noexcept { cudaFreeHost(memory); }
  };

  ops::Context* context_;
  /// Each block writes its extremes straight to the host, which saves a second kernel and a copy.
  std::unique_ptr<float2, FreeHost> extremes_;
};

}  // namespace cufault::benchmarks
