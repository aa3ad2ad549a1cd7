// An SXid is the NVSwitch driver's report of an error. Their meanings follow NVIDIA's Fabric
// Manager User Guide.

#include <algorithm>
#include <array>

#include <cufault/base/number.hpp>

#include "advice.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr Advice fatal_sxid{
    "a fatal NVSwitch error",
    "An NVSwitch, or one of its links, failed. Jobs that use the link hang or are ended, and the "
    "GPU at its other end may report Xid 74 or 45.",
    "Drain the node. Stop the fabric manager, reset all GPUs and NVSwitches, and start it again, "
    "or reboot. If it happens again, send the vendor nvidia-bug-report.sh's output."};

constexpr Advice nonfatal_sxid{
    "a non-fatal NVSwitch error", "An NVSwitch reported an error that it can go on from.",
    "Work can continue. If it keeps happening, or jobs hang, run `dcgmi diag -r 3` and tell the "
    "vendor."};

constexpr Advice unknown_sxid{
    "an NVSwitch error", "An NVSwitch reported an error. Its line says whether it is fatal.",
    "Look it up in NVIDIA's Fabric Manager User Guide. A fatal one needs a reset of all GPUs and "
    "NVSwitches."};

constexpr std::array corrected_sxids{11012, 11021, 11022, 11023, 12021, 12023, 15008,
                                     15011, 19049, 19055, 19057, 19059, 19062, 19065,
                                     19068, 19071, 24001, 24002, 24003};

constexpr Advice corrected_sxid{"a corrected memory error in an NVSwitch",
                                "The switch corrected a single bit. No job is affected.",
                                nonfatal_sxid.remedy};

/// The switch calls these non-fatal, but they stall the traffic of a GPU.
constexpr std::array stalling_sxids{11004, 12028};

constexpr Advice stalling_sxid{
    "an NVSwitch refused a GPU's traffic",
    "The switch can go on, but that GPU's NVLink traffic stalls, and its jobs hang or end with "
    "Xid 45.",
    "Restart the job or its virtual machine. If it happens again, reset all GPUs and NVSwitches, "
    "and check the fabric manager's partitions."};

}  // namespace

std::optional<Report> read_sxid(const Mentions& mentions, const Mention& mention) {
  constexpr std::size_t max_address_length = 32;
  constexpr std::size_t max_digits = 5;
  std::string_view after = mentions.after(mention);
  std::string_view severity = mention.value == 1 ? fatal : nonfatal;
  if (mention.role == Role::sxid_line) {
    severity = "";
    const std::size_t address_end = after.substr(0, max_address_length).find("):");
    after.remove_prefix(address_end == std::string_view::npos ? after.size() : address_end + 2);
  }
  after = trimmed(first_line(after));
  const std::string_view digits = leading(after.substr(0, max_digits), is_digit);
  after.remove_prefix(digits.size());
  const auto sxid = parse_number(digits);
  // The driver follows each report with more lines, which count only if the log lacks the first.
  const bool is_continuation = after.starts_with(", Severity") || after.starts_with(", Data");
  if (!sxid || (is_continuation && contains(mentions.before(mention), sxid_line_opening))) {
    return std::nullopt;
  }
  if (after.starts_with(", Fatal") || after.starts_with(", Severity 1")) {
    severity = fatal;
  } else if (after.starts_with(", Non-fatal") || after.starts_with(", Severity 0")) {
    severity = nonfatal;
  }
  return Report{ReportKind::sxid, *sxid, severity};
}

void describe_sxid(const Occurrence& occurrence, LogFinding& finding) {
  finding.sxid = occurrence.value;
  finding.blame = Blame::hardware;
  const auto describe = [&](const Advice& advice, std::optional<bool> must_restart) {
    apply(advice, finding);
    finding.must_restart = must_restart;
  };
  if (occurrence.detail == fatal) {
    describe(fatal_sxid, true);
  } else if (std::ranges::count(stalling_sxids, occurrence.value) > 0) {
    describe(stalling_sxid, true);
  } else if (std::ranges::count(corrected_sxids, occurrence.value) > 0) {
    describe(corrected_sxid, false);
  } else if (occurrence.detail == nonfatal) {
    describe(nonfatal_sxid, false);
  } else {
    describe(unknown_sxid, std::nullopt);
  }
}

}  // namespace cufault::explain
