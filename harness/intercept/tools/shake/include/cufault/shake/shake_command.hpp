#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <cufault/launcher/tool_run.hpp>
#include <cufault/shake/investigation.hpp>

namespace cufault {

struct ShakeOptions {
  std::vector<std::string> command{};
  ShakePolicy policy{};
  std::optional<Seconds> timeout{};  ///< By default, a multiple of the first run.
  bool isolates_files = true;
};

/// Prints a line on `console` for each run, and with a seed also the perturbed run's output. An
/// error or an interrupt still gives a record. Throws a CommandError if there is no such program,
/// or no driver.
ToolRecord shake(const ShakeOptions& options, std::ostream& console, const StopFlag& stop);

std::string shake_json(const ToolRecord& record);

}  // namespace cufault
