#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <cufault/base/redaction.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/sweep/expected_results.hpp>
#include <cufault/sweep/file_overlay.hpp>

namespace cufault {

/// One of several runs of a program. Its files last as long as this object.
struct SweepRun : ProgramRun {
  std::unique_ptr<const ShimFolder> folder{};
  std::optional<FileOverlay> overlay{};
  RunResults results{};  ///< Empty unless the program succeeded.
  bool passes_check = true;
  std::string check_output{};  ///< The end of what the check printed.
};

/// Makes the first run's changes to the real files, if it succeeded, and returns notes for the
/// user. Call it last, so that every run has started from the same files. Throws std::system_error.
std::vector<std::string> commit_files(const SweepRun& first);

/// The runs inherit this. Each crash could otherwise leave a core file of gigabytes.
void forbid_core_files();

/// " (its last line)", or nothing.
std::string last_line_note(const std::string& text);

struct RunnerOptions {
  std::optional<std::string> check{};  ///< A shell command that judges a run's results.
  bool isolates_files = true;
};

/// Runs the program in an overlay, keeps what it computed, and runs the user's check on that.
class SweepRunner {
 public:
  /// The references must outlive this object.
  SweepRunner(const Program& program, RunnerOptions options, const Redactor& redactor,
              const StopFlag& stop)
      : program_(&program), options_(std::move(options)), redactor_(&redactor), stop_(&stop) {}

  /// The first call must end before any other begins, and its result must be kept. Throws a
  /// CommandError if the overlay cannot protect the user's files. With `shown`, the program's
  /// standard output also goes there, and its errors to this process's.
  SweepRun run(const ShimPlan& plan, std::optional<Seconds> timeout, std::ostream* shown = nullptr);

 private:
  void check(SweepRun& run) const;
  [[nodiscard]] std::string redacted_tail(const std::string& text) const;

  const Program* program_;
  RunnerOptions options_;
  const Redactor* redactor_;
  const StopFlag* stop_;
  std::filesystem::path first_output_;
};

}  // namespace cufault
