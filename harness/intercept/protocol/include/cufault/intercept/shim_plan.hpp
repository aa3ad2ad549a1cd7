#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/intercept/payload.hpp>

// What cufault asks of the shim, the library that a user's program loads in place of the driver.

namespace cufault {

/// The files of one run. They share a folder, which the shim knows as the one it was loaded from.
namespace shim_file {
inline constexpr const char* shim = "libcuda.so.1";            ///< A link, as is the next.
inline constexpr const char* driver = "libcufault-driver.so";  ///< The name that the shim needs.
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

std::string write_plan(const ShimPlan& plan);

/// Throws ProtocolError.
ShimPlan read_plan(std::string_view text);

}  // namespace cufault
