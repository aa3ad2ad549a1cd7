#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include <cufault/shim/log_writer.hpp>
#include <cufault/trace/shim/operation.hpp>

namespace cufault::shim::shaking {

/// Keeps bytes of some buffers, from which the host half tells rounding from an error.
class ValueWriter {
 public:
  /// `wanted` is ShakeSettings::kept_values.
  ValueWriter(const ShimLogWriter& log, std::vector<std::uint64_t> wanted)
      : log_(&log), wanted_(std::move(wanted)) {}

  /// It makes no CUDA call.
  void add_download(const tracing::Operation& operation, std::size_t index);

  /// For an operation that has finished.
  void add_wanted_buffers(const tracing::Operation& operation, CUstream side_stream);

 private:
  void add(const tracing::Operation& operation, std::uint32_t offset, const std::string& bytes);

  const ShimLogWriter* log_;
  std::vector<std::uint64_t> wanted_;
  std::mutex mutex_;
  std::atomic<std::size_t> download_bytes_{0};
};

}  // namespace cufault::shim::shaking
