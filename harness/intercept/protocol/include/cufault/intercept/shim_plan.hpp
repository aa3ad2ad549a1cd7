#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/replies.hpp>
#include <cufault/intercept/payload.hpp>
#include <cufault/intercept/shim_file.hpp>

// What cufault asks of the shim, the library that a user's program loads in place of the driver.

namespace cufault {

struct ShimPlan {
  /// The settings of each tool to run, under the tool's name. A call goes through the tools in this
  /// order, so a later tool does not see a call that an earlier tool refuses.
  std::vector<Message> tools{};
  /// Variables to set for the program. The launcher applies them, and the shim is not told.
  std::map<std::string, std::string> environment{};
  /// An installed file that each Python process runs as it starts, or empty. Also the launcher's.
  std::string python_startup{};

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
