#include <algorithm>
#include <bit>

#include <cufault/core/device.hpp>
#include <cufault/core/stream.hpp>
#include <cufault/ops/context.hpp>

namespace cufault::ops {
namespace {

/// While one lives, this thread may allocate even though a stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() {
    check(cudaThreadExchangeStreamCaptureMode(&mode_), "cudaThreadExchangeStreamCaptureMode");
  }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  RelaxedCapture(RelaxedCapture&&) = delete;
  RelaxedCapture& operator=(RelaxedCapture&&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

int cached(int& value, cudaDeviceAttr attribute) {
  if (value == 0) {
    value = device_attribute(attribute);
  }
  return value;
}

}  // namespace

std::byte* Context::scratch(std::size_t bytes) {
  constexpr std::size_t least = std::size_t{1} << 16U;
  if (scratch_.empty() || scratch_.back().size() < bytes) {
    const RelaxedCapture relaxed;
    // Doubling keeps all that was outgrown smaller than what is in use.
    scratch_.emplace_back(std::bit_ceil(std::max(bytes, least)));
  }
  return scratch_.back().data();
}

unsigned* Context::counter() {
  if (!counter_) {
    const RelaxedCapture relaxed;
    const Stream uncaptured;
    counter_.emplace(std::vector<unsigned>{0}, uncaptured.get());
  }
  return counter_->data();
}

int Context::multiprocessors() { return cached(multiprocessors_, cudaDevAttrMultiProcessorCount); }

int Context::resident_threads() {
  return cached(resident_threads_, cudaDevAttrMaxThreadsPerMultiProcessor);
}

}  // namespace cufault::ops
