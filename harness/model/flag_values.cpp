#include <cufault/model/exit_code.hpp>
#include <cufault/model/flag_values.hpp>
#include <cufault/model/number.hpp>

namespace cufault {

void refuse_value(std::string_view flag, std::string_view takes, std::string_view text) {
  throw Refusal(exit_code::usage, concat(flag, " takes ", takes, ", not '", text, "'"));
}

int count_value(std::string_view flag, std::string_view text, int least, int most) {
  const auto value = parse_number(text);
  if (!value || *value < least || *value > most) {
    refuse_value(flag, concat("a whole number from ", least, " to ", most), text);
  }
  return *value;
}

double seconds_value(std::string_view flag, std::string_view text) {
  constexpr double day = 86'400;
  const double value = parse_number<double>(text).value_or(0);
  if (value > 0 && value <= day) {  // Which NaN is not.
    return value;
  }
  refuse_value(flag, concat("seconds, above 0 and up to ", day), text);
}

}  // namespace cufault
