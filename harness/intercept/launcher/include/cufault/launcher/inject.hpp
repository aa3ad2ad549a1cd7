#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/program_record.hpp>
#include <cufault/system/process.hpp>

// Single runs of a user's program, which keeps this process's standard streams. Both throw a
// CommandError if there is no such program, or no driver.

namespace cufault {

struct AttachedCommand {
  std::vector<std::string> words{};
  std::optional<Seconds> timeout{};
  int output = STDOUT_FILENO;  ///< Where its standard output goes.
};

InjectRecord inject(const AttachedCommand& command, const std::vector<Rule>& rules,
                    const StopFlag& stop);

FenceRecord fence(const AttachedCommand& command, const FenceSettings& settings,
                  bool fails_on_leaks, const StopFlag& stop);

}  // namespace cufault
