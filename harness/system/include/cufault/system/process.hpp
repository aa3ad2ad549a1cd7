#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/system/stop_flag.hpp>

namespace cufault {

using Seconds = std::chrono::duration<double>;

/// The child's end of a private pipe, apart from its output.
inline constexpr int channel_fd = 3;

struct ProcessSpec {
  std::vector<std::string> arguments{};  ///< The first is the program's path; PATH is not searched.
  std::map<std::string, std::string> environment{};
  std::string directory{};  ///< Empty for the current directory.
  Seconds timeout{};
  Seconds kill_timeout{10};    ///< A process that outlives SIGKILL for this long is `unkillable`.
  std::optional<int> input{};  ///< A descriptor for its standard input, which is otherwise empty.
  /// These get bytes as they arrive. Without `on_errors`, standard error joins the output.
  std::function<void(std::string_view)> on_output{};
  std::function<void(std::string_view)> on_errors{};
  std::function<void(std::string_view)> on_channel{};
  /// For an interactive program. It writes its output to this descriptor, and has no channel. It
  /// inherits all else, our process group too, so a terminal still works.
  std::optional<int> attached_output{};
  std::string program{};  ///< If not empty, the path to run; the first argument is then argv[0].
  /// Called with the pid of the reaper, from which all of its processes descend. It returns the
  /// time until its next call.
  std::function<Seconds(int)> on_tick{};
  /// How long its descendants may run on after it has ended by itself, within the timeout.
  Seconds linger{};
};

enum class ProcessStatus {
  exited,       ///< `code` is its exit status.
  signalled,    ///< `code` is the signal.
  not_started,  ///< `code` is an errno.
  timed_out,
  stopped,     ///< By the StopFlag.
  unkillable,  ///< It outlived SIGKILL, as a process that is stuck in a driver does.
};

struct ProcessEnd {
  ProcessStatus status = ProcessStatus::exited;
  int code = 0;
  Seconds duration{};  ///< Without `lingered`.
  Seconds lingered{};  ///< How long its descendants ran on. 0 without ProcessSpec::linger.
  /// The name of one that was still running after that, and was killed.
  std::optional<std::string> left_running{};
  int reaper = 0;  ///< If `unkillable`: the pid of its reaper, which the caller must wait for.
};

/// Runs a child to its end. At the timeout or a stop, its process group gets SIGTERM, and a second
/// later SIGKILL. None of its descendants outlives this call, or the calling process.
ProcessEnd run_process(const ProcessSpec& spec, const StopFlag& stop);

/// "was killed by signal 11 (Segmentation fault)", "exited with status 3".
std::string describe(const ProcessEnd& end);

/// For a child's output: appends it to `text`, and drops what would make that longer than `limit`.
inline auto append_up_to(std::size_t limit, std::string& text) {
  return [limit, &text](std::string_view bytes) { text += bytes.substr(0, limit - text.size()); };
}

}  // namespace cufault
