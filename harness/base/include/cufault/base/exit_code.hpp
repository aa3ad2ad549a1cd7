#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace cufault {

namespace exit_code {
inline constexpr int ok = 0;
inline constexpr int finding = 1;
inline constexpr int usage = 2;
inline constexpr int nothing_tested = 3;
inline constexpr int unhealthy = 4;
inline constexpr int signal_base = 128;

/// The exit code of a command whose two parts ended with these codes.
constexpr int worse(int one, int other) {
  // An interrupt's code is not in the list, and so ranks after them all.
  constexpr std::array best_first{ok, nothing_tested, finding, unhealthy, usage};
  return std::ranges::find(best_first, one) < std::ranges::find(best_first, other) ? other : one;
}
}  // namespace exit_code

/// Ends a command with a message and an exit code.
class CommandError : public std::runtime_error {
 public:
  CommandError(int exit_code, const std::string& message)
      : std::runtime_error(message), exit_code_(exit_code) {}

  [[nodiscard]] int exit_code() const noexcept { return exit_code_; }

 private:
  int exit_code_;
};

}  // namespace cufault
