#include <algorithm>
#include <array>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>

namespace cufault {

int exit_code::worse(int one, int other) {
  // An interrupt's code is not among these, and so comes after them all.
  constexpr std::array best_first{ok, nothing_tested, finding, unhealthy, usage};
  return std::ranges::find(best_first, one) < std::ranges::find(best_first, other) ? other : one;
}

int report_errors(std::string_view program, std::ostream& errors,
                  const std::function<int()>& command) {
  try {
    return command();
  } catch (const std::exception& error) {
    errors << program << ": " << one_line(error.what()) << '\n';
    const auto* const refusal = dynamic_cast<const CommandError*>(&error);
    return refusal != nullptr ? refusal->exit_code() : exit_code::unhealthy;
  }
}

}  // namespace cufault
