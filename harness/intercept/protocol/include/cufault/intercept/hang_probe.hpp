#pragma once

#include <cstdint>

#include <cufault/intercept/call_site.hpp>

// The hang probe is the tool that the launcher adds to every run with a timeout.

namespace cufault {

struct HangProbeSettings {
  /// In nanoseconds of std::chrono::steady_clock, which all processes share.
  std::int64_t deadline = 0;

  static constexpr const char* key = "timeout";
  static void fields(auto& field, auto& self) { field("deadline", self.deadline); }
};

struct HangProbeCounters {
  std::uint64_t late_processes = 0;  ///< Processes that were still running at the deadline.
  std::uint64_t idle_processes = 0;  ///< Late processes whose GPU work then finished.

  static constexpr const char* key = "timeout";
};

/// Where a thread was at the deadline.
struct HungThread {
  /// Its `function` is the process's last call to the driver, if this thread made it. Its stack is
  /// empty if the thread blocks signals.
  CallSite site{};

  static constexpr const char* key = "timeout.thread";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

}  // namespace cufault
