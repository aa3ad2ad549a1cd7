#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/run/run.hpp>

#include "outputs.hpp"
#include "targets.hpp"

namespace cufault::cli {

/// The command line of `cufault run`, as it was typed.
struct RunFlags {
  std::vector<std::string> globs;
  std::vector<std::string> suites;
  std::vector<std::string> detectors;
  std::optional<std::string> jobs;
  TargetFlags target;
  std::optional<std::string> timeout;
  std::optional<std::string> repeat;
  std::optional<std::string> shard;
  std::optional<std::string> max_risk;
  std::optional<std::string> max_skips;
  OutputOption json;
  OutputOption junit;
  bool strict = false;
  bool allow_no_gpu = false;
};

/// Checks the flags' values, and returns a run for each target. A CommandError says what the
/// flag takes.
std::vector<RunOptions> to_runs(const RunFlags& flags, const StopFlag& stop);

}  // namespace cufault::cli
