#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/sweep/sweep_record.hpp>
#include <cufault/system/process.hpp>

namespace cufault {

struct SweepOptions {
  std::vector<std::string> command{};
  SweepPolicy policy{};
  std::optional<int> jobs{};
  std::optional<Seconds> timeout{};  ///< By default, a multiple of the slowest clean run.
};

/// Runs the program clean, and then once for each call site. An error or an interrupt still gives
/// a record; it throws a CommandError if there is no such program, or no driver.
SweepRecord sweep(const SweepOptions& options, StopFlag& stop, const SweepSink& report);

}  // namespace cufault
