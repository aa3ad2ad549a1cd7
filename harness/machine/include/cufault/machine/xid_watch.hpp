#pragma once

#include <string>
#include <thread>

#include <cufault/errors/xid.hpp>
#include <cufault/system/kernel.hpp>
#include <cufault/system/nvml.hpp>

namespace cufault {

/// Counts a GPU's Xids from now on: by NVML's events, else by the kernel log.
class XidWatch {
 public:
  explicit XidWatch(const std::string& pci);

  /// `kernels_faulted` is whether any were meant to.
  [[nodiscard]] Xids finish(bool kernels_faulted);

 private:
  void listen(const std::stop_token& finishing);

  std::string pci_;
  KernelLog log_;
  NvmlDevice device_;
  bool nvml_hears_all_;
  XidCounts heard_;
  std::jthread listener_;  // Last, so that it ends first.
};

}  // namespace cufault
