#include "snapshot/xid_monitor.hpp"

#include <array>
#include <cstddef>
#include <stdexcept>

#include <cuda_runtime_api.h>

#include <cufault/base/text.hpp>

namespace cufault::recovery {
namespace {

constexpr std::size_t max_xids = 1000;
constexpr std::size_t max_kernel_lines = 100;

std::string pci_of(int device) {
  std::array<char, 32> address{};
  const cudaError_t code = cudaDeviceGetPCIBusId(address.data(), address.size() - 1, device);
  return code == cudaSuccess ? address.data() : "";
}

}  // namespace

XidMonitor::XidMonitor(int device)
    : pci_(pci_of(device)), nvml_(pci_), is_subscribed_(nvml_.subscribe_to_xids()) {}

std::string XidMonitor::pci() const {
  if (pci_.empty()) {
    throw std::runtime_error("CUDA does not give the GPU's address");
  }
  return pci_;
}

NvmlReadings XidMonitor::readings() const {
  if (const auto readings = nvml_.readings()) {
    return *readings;
  }
  throw std::runtime_error("NVML is missing, or does not reach the GPU");
}

std::vector<int> XidMonitor::xids(std::chrono::milliseconds timeout) {
  const std::scoped_lock lock(mutex_);
  std::vector<int> xids;
  const auto take_one = [&](std::chrono::milliseconds wait) {
    if (!is_subscribed_ || xids.size() == max_xids) {
      return false;
    }
    const auto [xid, lost] = nvml_.next_xid(wait);
    is_subscribed_ = !lost;
    if (xid) {
      xids.push_back(*xid);
    }
    return xid.has_value();
  };
  constexpr std::chrono::milliseconds short_wait(1);
  for (auto wait : {short_wait, timeout}) {
    while (take_one(wait)) {
      wait = short_wait;
    }
  }
  if (!is_subscribed_ && xids.empty()) {
    throw std::runtime_error("NVML gives no events for the GPU");
  }
  return xids;
}

std::vector<std::string> XidMonitor::kernel_lines() {
  const std::scoped_lock lock(mutex_);
  auto lines = log_.new_lines();
  if (!lines) {
    throw std::runtime_error(
        concat("cannot read ", KernelLog::device, ", which usually needs root"));
  }
  std::erase_if(*lines, [](const auto& line) { return line.find("NVRM") == std::string::npos; });
  if (lines->size() > max_kernel_lines) {
    lines->erase(lines->begin(), lines->end() - max_kernel_lines);
  }
  return *lines;
}

}  // namespace cufault::recovery
