#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <cufault/sweep/site_result.hpp>

namespace cufault {

struct SweepOptions {
  std::vector<std::string> command{};
  SweepPolicy policy{};
  std::optional<int> jobs{};
  std::optional<Seconds> timeout{};  ///< By default, a multiple of the slowest clean run.
};

struct SweepRecord : ProgramRecord {
  SweepPolicy policy{};
  int jobs = 1;
  double timeout = 0;
  std::optional<ProgramEnd> clean{};
  std::size_t planned = 0;
  std::vector<SiteResult> results{};
};

/// Runs the program clean, and then once for each call site, with its progress on `console`. An
/// error or an interrupt still gives a record. Throws a CommandError if there is no such program,
/// or no driver.
SweepRecord sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console);

// The console's text: before the first site, after each, and at the end.
std::string sweep_heading(const SweepRecord& record);
std::string site_progress(const SweepRecord& record, const SiteResult& result, std::size_t number);
std::string sweep_summary(const SweepRecord& record);

std::string sweep_json(const SweepRecord& record);
std::string sweep_junit(const SweepRecord& record);

}  // namespace cufault
