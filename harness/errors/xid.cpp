#include <algorithm>
#include <cctype>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/xid.hpp>

namespace cufault {
namespace {

/// An exception in a kernel, a page fault, and the end of the channel that had either.
constexpr std::array xids_of_a_fault{13, 31, 43};

std::string with_count(const SeenXid& seen) {
  return concat(seen.xid, seen.count == 1 ? " (once)" : concat(" (", seen.count, " times)"));
}

}  // namespace

Xids judge_xids(XidSource source, const XidCounts& counts, bool kernels_faulted) {
  Xids xids{.source = source};
  for (const auto& [xid, count] : counts) {
    xids.seen.push_back(
        {xid, count, kernels_faulted && std::ranges::count(xids_of_a_fault, xid) > 0});
  }
  return xids;
}

std::optional<std::string> describe_unexpected(const Xids& xids) {
  std::vector<std::string> parts;
  for (const SeenXid& seen : xids.seen) {
    if (!seen.expected) {
      parts.push_back("Xid " + with_count(seen));
    }
  }
  return parts.empty() ? std::nullopt : std::optional(join(parts, ", "));
}

std::string describe(const Xids& xids) {
  if (xids.source == XidSource::unknown && xids.seen.empty()) {
    return "Xids: unknown, since neither NVML's events nor the kernel log could be read";
  }
  std::vector<std::string> parts(xids.seen.size());
  std::ranges::transform(xids.seen, parts.begin(), with_count);
  return "Xids: " + (parts.empty() ? "none" : join(parts, ", "));
}

std::optional<XidLine> parse_xid_line(std::string_view line) {
  constexpr std::string_view opening = "NVRM: Xid (";
  constexpr std::string_view bus = "PCI:";  // Old drivers leave it out.
  constexpr std::string_view closing = "): ";
  const std::size_t start = line.find(opening);
  const std::size_t end = line.find(closing, start);
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  std::string_view pci = line.substr(0, end).substr(start + opening.size());
  pci.remove_prefix(pci.starts_with(bus) ? bus.size() : 0);
  line.remove_prefix(end + closing.size());
  const std::string_view digits = line.substr(0, line.find_first_not_of("0123456789"));
  line.remove_prefix(std::min(line.find_first_not_of(", ", digits.size()), line.size()));
  const auto xid = parse_number(digits);
  return xid ? std::optional(XidLine{pci, *xid, line}) : std::nullopt;
}

std::string pci_device(std::string_view address) {
  std::string device(address.substr(0, address.find_first_of(". ")));
  std::ranges::transform(device, device.begin(), [](unsigned char letter) {
    return static_cast<char>(std::toupper(letter));
  });
  return device;
}

std::optional<int> xid_in_log_line(std::string_view line, std::string_view pci) {
  const auto parsed = parse_xid_line(line);
  const bool is_same_gpu = parsed && pci_device(parsed->pci) == pci_device(pci);
  return is_same_gpu ? std::optional(parsed->xid) : std::nullopt;
}

}  // namespace cufault
