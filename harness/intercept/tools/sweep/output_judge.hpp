#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include <cufault/base/redaction.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {

struct JudgedRun {
  ProgramRun run{};
  bool is_right = false;  ///< False too if the program did not succeed.
  bool is_silent = false;
  std::string check_output{};  ///< The end of what the check printed.
};

/// Runs a program for a sweep, and says whether its output is right: by the user's check, or else
/// by being that of the first run.
class OutputJudge {
 public:
  OutputJudge(const Program& program, std::optional<std::string> check, const Redactor& redactor,
              const StopFlag& stop);

  /// The first call must end before any other begins.
  JudgedRun run(const ShimPlan& plan, Seconds timeout);

 private:
  void check(const ShimFolder& stand_in, const std::filesystem::path& output,
             JudgedRun& judged) const;

  const Program* program_;
  std::optional<std::string> check_;
  const Redactor* redactor_;
  const StopFlag* stop_;
  ScratchFolder folder_;
  std::filesystem::path clean_output_;
  std::optional<std::uint64_t> clean_hash_;
};

}  // namespace cufault
