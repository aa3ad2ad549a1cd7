#pragma once

#include <array>
#include <optional>
#include <string>

#include <cufault/base/names.hpp>

namespace cufault {

/// A way to run compute-sanitizer.
enum class Tool {
  memcheck,
  leakcheck,  ///< memcheck, which also lists what is still allocated at exit.
  racecheck,
  initcheck,
  synccheck,
};

constexpr auto names_of(Tool /*tag*/) {
  return std::to_array<std::string_view>(
      {"memcheck", "leakcheck", "racecheck", "initcheck", "synccheck"});
}

/// What compute-sanitizer, the fence or shake reports.
enum class Finding {
  invalid_access,    ///< Out of bounds or misaligned. memcheck then ends the context.
  stack_overflow,    ///< memcheck ends the context for this too.
  kernel_exception,  ///< An assert, a trap or a fault that the GPU itself raised.
  race,
  uninitialised_read,
  leak,
  bad_barrier,
  api_error,      ///< A call failed, whether or not the program looked.
  slack_written,  ///< From the fence: a write to the redzone beside an allocation.
  other,
  changed_result,  ///< From shake: a race, or memory that nothing had written.
  non_finite,      ///< From shake: a launch made NaN or infinity from finite buffers.
};

constexpr auto names_of(Finding /*tag*/) {
  return std::to_array<std::string_view>(
      {"invalid_access", "stack_overflow", "kernel_exception", "race", "uninitialised_read", "leak",
       "bad_barrier", "api_error", "slack_written", "other", "changed_result", "non_finite"});
}

/// One entry of such a tool's report.
struct Report {
  Finding finding = Finding::other;
  std::string text{};
  std::string kernel{};
  std::string file{};  ///< This and `line` need a build with -lineinfo.
  std::optional<int> line{};

  bool operator==(const Report&) const = default;
};

/// "Race condition, in reverse at tiles.cu:12".
std::string describe(const Report& report);

}  // namespace cufault
