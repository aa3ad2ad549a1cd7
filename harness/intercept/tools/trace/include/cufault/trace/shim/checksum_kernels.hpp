#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <cufault/shim/session.hpp>
#include <cufault/trace/checksum.hpp>

namespace cufault::shim::tracing {

/// Launches the kernels of trace_kernels.cu in one context. They answer through host memory, so the
/// host never has to wait for them.
class ChecksumKernels {
 public:
  /// Far more than the driver will queue.
  static constexpr std::uint32_t slots = 1U << 17U;

  /// For the current context. Loading waits for the GPU, so call it before anything is queued.
  CUresult load(DeviceCode& code, bool inspects, CUstream side_stream);

  /// These three need BufferTable's lock.
  std::optional<std::uint32_t> take_slot();
  [[nodiscard]] checksum::Answer answer_in(std::uint32_t slot) const;
  void release_slot(std::uint32_t slot);

  CUresult sum(std::span<const checksum::Part> parts, CUstream stream) const;

  /// `request` has one part, and the patterns.
  CUresult fill(checksum::Request request, CUstream stream) const;

 private:
  CUresult launch(CUfunction kernel, checksum::Request& request, std::size_t parts,
                  CUstream stream) const;

  CUfunction sum_ = nullptr;
  CUfunction fill_ = nullptr;
  bool can_start_early_ = false;
  MappedMemory answers_;
  CUdeviceptr accumulators_ = 0;
  std::uint64_t max_blocks_ = 1;
  std::uint32_t used_slots_ = 0;
  std::vector<std::uint32_t> free_slots_;
};

}  // namespace cufault::shim::tracing
