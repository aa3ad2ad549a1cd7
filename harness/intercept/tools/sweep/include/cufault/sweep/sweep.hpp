#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <cufault/sweep/site_result.hpp>
#include <cufault/sweep/site_selection.hpp>

namespace cufault {

/// One of the files that a program's code is in.
struct ProgramFile {
  std::string path{};
  std::string digest{};
};

struct SweepRecord : ProgramRecord {
  SweepPolicy policy{};
  int jobs = 1;
  double timeout = 0;
  std::optional<ProgramEnd> clean{};
  SiteSelection selection{};
  std::vector<ProgramFile> program_files{};
  std::size_t found = 0;    ///< The program's sites, of every kind.
  std::size_t planned = 0;  ///< The selected sites.
  std::size_t resumed = 0;  ///< The results that come from an earlier record.
  std::vector<SiteResult> results{};

  [[nodiscard]] bool is_partial() const { return planned < found; }
};

struct SweepOptions {
  std::vector<std::string> command{};
  SweepPolicy policy{};
  SiteSelection selection{};
  std::optional<int> jobs{};
  std::optional<Seconds> timeout{};      ///< By default, a multiple of the slowest clean run.
  std::optional<SweepRecord> earlier{};  ///< The sweep to resume.
  /// Saves the record so far, and returns whether it could. It is called as sites finish, on one
  /// other thread, and never after sweep() has returned.
  std::function<bool(SweepRecord)> checkpoint{};
};

/// Runs the program clean, and then once for each call site, with its progress on `console`. An
/// error or an interrupt still gives a record. Throws a CommandError if there is no such program,
/// no driver, or an earlier record that is of another sweep.
SweepRecord sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console);

/// Runs the program once, and gives a line for each selected site. What the program writes is
/// discarded, if its files are isolated. Throws a CommandError.
std::string list_sites(const SweepOptions& options, StopFlag& stop);

std::string site_line(const CallSite& site);

// The console's text: before the first site, after each, and at the end.
std::string sweep_heading(const SweepRecord& record);
std::string site_progress(const SweepRecord& record, const SiteResult& result, std::size_t number);
std::string sweep_summary(const SweepRecord& record);

std::string sweep_json(const SweepRecord& record);
std::string sweep_junit(const SweepRecord& record);

}  // namespace cufault
