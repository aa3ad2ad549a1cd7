#pragma once

#include <array>
#include <span>
#include <string_view>

#include <cufault/base/names.hpp>

// What cufault knows of each Xid.

namespace cufault {

/// The likely cause of an Xid, in order of severity.
enum class Blame {
  earlier_event,  ///< It only reports clean-up, or what to do next.
  program,
  unknown,
  driver,  ///< Or the GPU's firmware.
  hardware,
};

constexpr auto names_of(Blame /*tag*/) {
  return std::to_array<std::string_view>(
      {"earlier_event", "program", "unknown", "driver", "hardware"});
}

struct XidFacts {
  int xid;
  Blame blame;
  std::string_view title;  ///< A few words, as "the GPU has fallen off the bus".
  std::string_view cause;
  std::string_view remedy;
  std::string_view cases{};  ///< The catalogue cases that cause it, separated by spaces.
  bool ends_work = true;     ///< Whether a process that it hit must restart.
};

std::span<const XidFacts> xid_table();

/// For an Xid that is not in the table, this says so, and where to look it up.
XidFacts xid_facts(int xid);

/// What NVIDIA's catalogue says to do at once, from least to most. It does not follow from the
/// blame: the hardware corrects many of its errors, and a timeout of unknown cause needs a reset.
enum class XidAction {
  none,
  restart_program,
  drain,  ///< The GPU must be reset, rebooted or repaired before it takes more work.
};

/// This Xid's line states the action that the GPU now needs, and so replaces any earlier one.
inline constexpr int recovery_action_xid = 154;

/// `detail` is what follows the number in the kernel log.
XidAction xid_action(int xid, std::string_view detail);

}  // namespace cufault
