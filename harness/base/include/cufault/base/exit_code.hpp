#pragma once

#include <functional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cufault {

namespace exit_code {
inline constexpr int ok = 0;
inline constexpr int finding = 1;
inline constexpr int usage = 2;
inline constexpr int nothing_tested = 3;
inline constexpr int unhealthy = 4;
inline constexpr int signal_base = 128;

/// The code of a command whose parts ended with these two.
int worse(int one, int other);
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

/// Returns the exit code of `command`. If it throws, the message goes to `errors`, and the code is
/// the CommandError's, or `unhealthy` for anything else.
int report_errors(std::string_view program, std::ostream& errors,
                  const std::function<int()>& command);

}  // namespace cufault
