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
  std::string directory{};  ///< Empty for the current one.
  Seconds timeout{};
  std::optional<int> input{};  ///< A descriptor for its standard input, which is otherwise empty.
  /// These get bytes as they arrive. Without `on_errors`, standard error joins the output.
  std::function<void(std::string_view)> on_output{};
  std::function<void(std::string_view)> on_errors{};
  std::function<void(std::string_view)> on_channel{};
  /// For a program that a person runs through this one. It writes its output to this descriptor,
  /// and has no channel. It inherits all else, our process group too, so a terminal still works.
  std::optional<int> attached_output{};
  std::string program{};  ///< If not empty, this runs, and the first argument only names it.
};

enum class ProcessFate {
  exited,       ///< `code` is its exit status.
  signalled,    ///< `code` is the signal.
  not_started,  ///< `code` is an errno.
  timed_out,
  stopped,     ///< By the StopFlag.
  unkillable,  ///< It outlived SIGKILL, as a process that is stuck in a driver does.
};

struct ProcessEnd {
  ProcessFate fate = ProcessFate::exited;
  int code = 0;
  Seconds duration{};
  int reaper = 0;  ///< If it is `unkillable`: a child of the caller's, which ends once it has gone.
};

/// Runs a child to its end. At the timeout or a stop, its process group gets SIGTERM, and a second
/// later SIGKILL. None of its descendants outlives this call, or the calling process.
ProcessEnd run_process(const ProcessSpec& spec, const StopFlag& stop);

/// "was killed by signal 11 (Segmentation fault)", "exited with status 3".
std::string describe(const ProcessEnd& end);

/// For a child's output: appends it to `text`, and drops what would make that longer than `most`.
inline auto keep_up_to(std::size_t most, std::string& text) {
  return [most, &text](std::string_view bytes) { text += bytes.substr(0, most - text.size()); };
}

}  // namespace cufault
