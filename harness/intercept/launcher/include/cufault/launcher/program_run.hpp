#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <cufault/intercept/shim_log.hpp>
#include <cufault/model/conclusion.hpp>

// One run of a user's program under the shim.

namespace cufault {

enum class ProgramEnding { exited, signalled, timed_out, stopped, unkillable };

constexpr auto names_of(ProgramEnding /*tag*/) {
  return std::to_array<std::string_view>(
      {"exited", "signalled", "timed_out", "stopped", "unkillable"});
}

struct ProgramEnd {
  ProgramEnding ending = ProgramEnding::exited;
  int code = 0;        ///< The exit status or the signal.
  std::string text{};  ///< "exited with status 3".
  double seconds = 0;
  std::string output{};  ///< This and `errors` are the ends of its two streams, if they were kept.
  std::string errors{};
  std::vector<CallSite> hung_threads{};  ///< Where it was at the timeout: see HungThread.

  [[nodiscard]] bool succeeded() const { return ending == ProgramEnding::exited && code == 0; }
  [[nodiscard]] bool hung() const {
    return ending == ProgramEnding::timed_out || ending == ProgramEnding::unkillable;
  }

  /// Also true of a shell that passes on the crash of its last command, as 128 + the signal.
  [[nodiscard]] bool crashed() const;
};

struct ProgramRun {
  ProgramEnd end{};
  ShimLog log{};
  bool may_fail = false;  ///< Whether a tool injected failures, so that an error may be right.
};

/// Why nothing more should run on the GPU after this, if so.
std::optional<std::string> find_danger(const ProgramRun& run);

/// Why the program had no GPU, if it tried to start CUDA and got none.
std::optional<Conclusion> conclude_if_no_gpu(const ShimLog& log);

/// A finding, if the program crashed or hung, or exited with an error when it had no reason to.
std::optional<Conclusion> conclude_if_failed(const ProgramRun& run);

}  // namespace cufault
