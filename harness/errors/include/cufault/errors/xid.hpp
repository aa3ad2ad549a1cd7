#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>

// An Xid is the driver's report of an error on a GPU. It names no process that we could trust.

namespace cufault {

enum class XidSource { unknown, nvml, kernel_log };

constexpr auto names_of(XidSource /*tag*/) {
  return std::to_array<std::string_view>({"unknown", "nvml", "kernel_log"});
}

/// How often each Xid came.
using XidCounts = std::map<int, int>;

struct SeenXid {
  int xid = 0;
  int count = 0;
  bool expected = false;

  bool operator==(const SeenXid&) const = default;
};

/// The Xids of one GPU during one run.
struct Xids {
  XidSource source = XidSource::unknown;
  std::vector<SeenXid> seen{};
};

/// Only the Xids of a kernel's fault are expected, and only if kernels were meant to fault.
Xids judge_xids(XidSource source, const XidCounts& counts, bool kernels_faulted);

/// "Xid 48 (once), Xid 79 (2 times)", of those that no case should leave, if there are any.
std::optional<std::string> describe_unexpected(const Xids& xids);

/// "Xids: 13 (9 times), 43 (once)", "Xids: none", or why they are unknown.
std::string describe(const Xids& xids);

/// A line of the kernel log, as "NVRM: Xid (PCI:0000:3b:00): 31, pid=...".
struct XidLine {
  std::string_view pci;
  int xid;
  std::string_view detail;  ///< What follows the number.
};

/// Anything may come before "NVRM". The parts point into `line`.
std::optional<XidLine> parse_xid_line(std::string_view line);

/// An address as "0000:3B:00", for comparing. The log may leave out the function, which is 0 for a
/// GPU, and may add a MIG instance.
std::string pci_device(std::string_view address);

/// The Xid in a line of the kernel log, if it is about the GPU at `pci`, as "0000:3B:00.0".
std::optional<int> xid_in_log_line(std::string_view line, std::string_view pci);

}  // namespace cufault
