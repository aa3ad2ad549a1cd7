#pragma once

#include <array>
#include <string_view>

#include <cufault/base/names.hpp>

namespace cufault {

/// What a program can do about an error, in order of severity.
enum class ErrorClass {
  transient,  ///< The same call may work later.
  mistake,    ///< The caller's mistake: the same call will fail again; others will work.
  sticky,     ///< This process has lost CUDA. A new process can use it.
  hardware,   ///< The GPU or its driver is unhealthy, and a new process may fail too.
};

constexpr auto names_of(ErrorClass /*tag*/) {
  return std::to_array<std::string_view>({"transient", "mistake", "sticky", "hardware"});
}

constexpr bool needs_new_process(ErrorClass error_class) {
  return error_class >= ErrorClass::sticky;
}

/// A code that cufault does not know is `sticky`, since a restart is safe whatever it means.
ErrorClass classify_error(int code);

}  // namespace cufault
