#include <cufault/machine/xid_watch.hpp>

namespace cufault {

XidWatch::XidWatch(const std::string& pci)
    : pci_(pci), device_(pci), nvml_is_complete_(device_.subscribe_to_xids()) {
  if (nvml_is_complete_) {
    listener_ = std::jthread([this](const std::stop_token& finishing) { listen(finishing); });
  }
}

void XidWatch::listen(const std::stop_token& finishing) {
  // At the end it takes what is still queued, but another program cannot keep it listening.
  for (int last_tries = 1000; last_tries > 0;) {
    const bool is_late = finishing.stop_requested();
    const auto [xid, lost] = device_.next_xid(std::chrono::milliseconds(100));
    if (xid) {
      ++nvml_counts_[*xid];
    } else if (lost || is_late) {
      nvml_is_complete_ = !lost;
      return;
    }
    last_tries -= is_late ? 1 : 0;
  }
}

Xids XidWatch::finish(bool kernels_faulted) {
  listener_ = {};
  if (nvml_is_complete_) {
    return judge_xids(XidSource::nvml, nvml_counts_, kernels_faulted);
  }
  const auto lines = log_.new_lines();
  XidCounts logged;
  for (const std::string& line : lines.value_or(std::vector<std::string>{})) {
    if (const auto xid = xid_in_log_line(line, pci_)) {
      ++logged[*xid];
    }
  }
  logged.merge(nvml_counts_);  // What NVML said before it failed, as it does when the GPU is lost.
  return judge_xids(lines ? XidSource::kernel_log : XidSource::unknown, logged, kernels_faulted);
}

}  // namespace cufault
