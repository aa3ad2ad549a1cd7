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

}  // namespace cufault
