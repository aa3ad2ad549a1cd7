#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <cufault/base/redaction.hpp>
#include <cufault/sweep/expected_results.hpp>
#include <cufault/sweep/sweep.hpp>

#include "file_overlay.hpp"

namespace cufault {

/// One run of a sweep. Its files last as long as this object.
struct SweepRun : ProgramRun {
  std::unique_ptr<const ShimFolder> folder{};
  std::optional<FileOverlay> overlay{};
  RunResults results{};  ///< Empty unless the program succeeded.
  bool passes_check = true;
  std::string check_output{};  ///< The end of what the check printed.
};

/// Runs the program in an overlay, keeps what it computed, and runs the user's check on that.
class SweepRunner {
 public:
  /// The arguments must outlive this object.
  SweepRunner(const Program& program, const SweepOptions& options, const Redactor& redactor,
              const StopFlag& stop)
      : program_(&program), options_(&options), redactor_(&redactor), stop_(&stop) {}

  /// The first call must end before any other begins, and its result must be kept. Throws a
  /// CommandError if the overlay cannot protect the user's files.
  SweepRun run(const ShimPlan& plan, Seconds timeout);

 private:
  void check(SweepRun& run) const;
  [[nodiscard]] std::string redacted_tail(const std::string& text) const;

  const Program* program_;
  const SweepOptions* options_;
  const Redactor* redactor_;
  const StopFlag* stop_;
  std::filesystem::path first_output_;
};

}  // namespace cufault
