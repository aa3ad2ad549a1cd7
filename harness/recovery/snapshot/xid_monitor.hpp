#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include <cufault/system/kernel.hpp>
#include <cufault/system/nvml.hpp>

namespace cufault::recovery {

/// Subscribes to a GPU's Xids, which cannot be queried afterwards. It needs no thread, because the
/// events queue in the driver. It is thread-safe. A query that is unavailable throws
/// std::runtime_error.
class XidMonitor {
 public:
  explicit XidMonitor(int device);

  [[nodiscard]] std::string pci() const;

  [[nodiscard]] NvmlReadings readings() const;

  /// The Xids of all processes since the last call. The queued Xids may all be old, so this then
  /// waits up to `timeout` for more.
  std::vector<int> xids(std::chrono::milliseconds timeout);

  /// NVIDIA's latest lines in the kernel log, since the last call.
  std::vector<std::string> kernel_lines();

 private:
  std::string pci_;
  std::mutex mutex_;
  KernelLog log_;
  NvmlDevice nvml_;
  bool is_subscribed_;
};

}  // namespace cufault::recovery
