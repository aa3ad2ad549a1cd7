#pragma once

#include <array>
#include <string_view>

#include <cufault/base/names.hpp>

namespace cufault {

/// What a program can do about an error, from the least grave to the most.
enum class ErrorClass {
  transient,  ///< The same call may work later.
  mistake,    ///< The caller's: the same call will fail again, and others will work.
  sticky,     ///< This process has lost CUDA. A new one will have it.
  hardware,   ///< The GPU or its driver is unhealthy, and a new process may fare no better.
};

constexpr auto names_of(ErrorClass /*tag*/) {
  return std::to_array<std::string_view>({"transient", "mistake", "sticky", "hardware"});
}

constexpr bool needs_new_process(ErrorClass error_class) {
  return error_class >= ErrorClass::sticky;
}

/// A code that cufault does not know is `sticky`, since starting anew is safe whatever it means.
ErrorClass classify_error(int code);

}  // namespace cufault
