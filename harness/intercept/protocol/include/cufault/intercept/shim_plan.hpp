#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/replies.hpp>
#include <cufault/intercept/payload.hpp>

// What cufault asks of the shim, the library that a user's program loads in place of the driver.

namespace cufault {

/// The files of one run, all in the folder that the shim is loaded from.
namespace shim_file {
inline constexpr const char* shim = "libcuda.so.1";            ///< A link to shim.so.
inline constexpr const char* driver = "libcufault-driver.so";  ///< A link to the real driver.
inline constexpr const char* plan = "plan";
inline constexpr const char* log = "log";
inline constexpr const char* counters = "counters";  ///< A folder, with a file for each key.
}  // namespace shim_file

struct ShimPlan {
  /// The settings of each tool to run, under the tool's name. A call goes through the tools in this
  /// order, so a later tool does not see a call that an earlier tool refuses.
  std::vector<Message> tools{};
  /// Variables to set for the program. The launcher applies them, and the shim is not told.
  std::map<std::string, std::string> environment{};

  template <Payload Settings>
  void add(const Settings& settings) {
    tools.push_back(to_message(settings));
  }

  bool operator==(const ShimPlan&) const = default;
};

inline std::string write_plan(const ShimPlan& plan) {
  std::string text = protocol::hello();
  for (const Message& settings : plan.tools) {
    text += encode(settings);
  }
  return text;
}

/// Throws ProtocolError.
inline ShimPlan read_plan(std::string_view text) {
  ShimPlan plan;
  protocol::for_each_message(text, [&](const Message& message) { plan.tools.push_back(message); });
  return plan;
}

}  // namespace cufault
