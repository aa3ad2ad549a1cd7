#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/shim_folder.hpp>
#include <cufault/model/conclusion.hpp>
#include <cufault/record/machine.hpp>
#include <cufault/system/process.hpp>

// Runs a user's program under the shim.

namespace cufault {

constexpr auto names_of(ProcessStatus /*tag*/) {
  return std::to_array<std::string_view>(
      {"exited", "signalled", "not_started", "timed_out", "stopped", "unkillable"});
}
static_assert(name_of(ProcessStatus::unkillable) == "unkillable");

struct ProgramEnd {
  ProcessStatus ending = ProcessStatus::exited;
  int code = 0;        ///< The exit status or the signal.
  std::string text{};  ///< "exited with status 3".
  double seconds = 0;
  std::string output{};  ///< This and `errors` are the tails of its two streams, if captured.
  std::string errors{};
  std::vector<CallSite> hung_threads{};  ///< Where it was at the timeout: see HungThread.

  [[nodiscard]] bool succeeded() const { return ending == ProcessStatus::exited && code == 0; }
  [[nodiscard]] bool hung() const {
    return ending == ProcessStatus::timed_out || ending == ProcessStatus::unkillable;
  }

  /// Also true of a shell that passes on the crash of its last command, as 128 + the signal.
  [[nodiscard]] bool crashed() const;
};

struct ProgramRun {
  ProgramEnd end{};
  ShimLog log{};
  std::optional<std::string> unreached{};     ///< A process that used the GPU without the shim.
  std::optional<std::string> left_running{};  ///< A process that outlived it, and was killed.
  bool may_fail = false;  ///< Whether a tool injected failures, so that an error may be right.
};

/// What every record of a user's program has, whether it ran once or many times.
struct ProgramRecord {
  std::vector<std::string> command{};
  Machine machine{};
  GpuStatus gpu{};
  std::chrono::system_clock::time_point started{};
  double seconds = 0;
  bool complete = true;
  std::vector<std::string> notes{};  ///< For a person; they do not change the exit code.
  Conclusion conclusion{};
};

/// A user's command, ready to run any number of times, from any thread.
class Program {
 public:
  /// Throws a CommandError if there is no such program, or no driver.
  explicit Program(std::vector<std::string> command);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] const std::filesystem::path& driver() const { return driver_; }

  /// What is known before the first run.
  [[nodiscard]] ProgramRecord new_record() const;

  /// `spec` says where the output goes, and may add to the environment. Its arguments, if any, are
  /// a wrapper that runs without preloaded libraries. It gets the program's LD_PRELOAD as one more
  /// argument, and then the command.
  [[nodiscard]] ProgramRun run(const ShimFolder& folder, ProcessSpec spec,
                               const StopFlag& stop) const;

 private:
  std::vector<std::string> command_;
  std::filesystem::path file_;
  std::filesystem::path driver_;
};

/// Gives each frame in the log its function, file and line, adds a frame for each inlined call, and
/// drops the frames that are not the user's. Returns a note for each module that cannot be read.
std::vector<std::string> symbolize(ShimLog& log, const StopFlag& stop);

/// A source file's path as a frame gives it: shorter, and the same in every checkout.
std::string relative_if_below(const std::filesystem::path& file);

/// Why the GPU may be hung after this run, so that nothing more should run on it.
std::optional<std::string> find_gpu_hang(const ProgramRun& run);

/// Why the program had no GPU, if it tried to start CUDA and failed.
std::optional<Conclusion> conclude_if_no_gpu(const ShimLog& log);

/// Why the run does not cover the whole program, if a process got past the shim.
std::optional<Conclusion> conclude_if_unreached(const ProgramRun& run);

/// The same, if a process had to be killed. It may have been about to use the GPU.
std::optional<Conclusion> conclude_if_left_running(const ProgramRun& run);

/// A finding, if the program crashed or hung, or exited with an error when it had no reason to.
std::optional<Conclusion> conclude_if_failed(const ProgramRun& run);

}  // namespace cufault
