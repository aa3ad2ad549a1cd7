#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include <cufault/sweep/sweep.hpp>

// Whether an earlier record is of the same sweep, and which of its results still count.

namespace cufault {

/// A record that cannot be resumed. Nothing is then written, so that the record stays as it is.
class ResumeError : public CommandError {
 public:
  explicit ResumeError(const std::string& cause)
      : CommandError(exit_code::usage,
                     "cannot resume: " + cause + ". To start again, leave out --resume") {}
};

/// The program's own file, and then the libraries and Python files in the sites' stacks.
std::vector<ProgramFile> identify_program(const std::filesystem::path& program,
                                          const std::vector<CallSite>& sites);

/// Compares what is known before the first run. Throws ResumeError.
void require_same_sweep(const SweepRecord& earlier, const SweepRecord& now,
                        const std::filesystem::path& program);

/// The same for what the first run shows.
void require_same_gpu(const SweepRecord& earlier, const SweepRecord& now);

/// The earlier results that need not be repeated, by site ID. Their sites are added to `sites` if
/// this sweep's clean runs did not reach them. Throws ResumeError if that is true of most.
std::map<std::uint64_t, SiteResult> carry_over(const SweepRecord& earlier,
                                               std::optional<Seconds> timeout,
                                               std::vector<CallSite>& sites);

}  // namespace cufault
