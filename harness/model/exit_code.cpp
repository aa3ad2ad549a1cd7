#include <cufault/model/exit_code.hpp>
#include <cufault/model/text.hpp>

namespace cufault {

int report_refusals(std::string_view program, std::ostream& errors,
                    const std::function<int()>& command) {
  try {
    return command();
  } catch (const std::exception& error) {
    errors << program << ": " << one_line(error.what()) << '\n';
    const auto* const refusal = dynamic_cast<const Refusal*>(&error);
    return refusal != nullptr ? refusal->exit_code() : exit_code::unwell;
  }
}

}  // namespace cufault
