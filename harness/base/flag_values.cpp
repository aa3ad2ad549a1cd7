#include <algorithm>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>
#include <cufault/base/number.hpp>

namespace cufault {

void refuse_value(std::string_view flag, std::string_view takes, std::string_view text) {
  throw CommandError(exit_code::usage, concat(flag, " takes ", takes, ", not '", text, "'"));
}

std::string one_of(std::vector<std::string> choices) {
  if (choices.size() < 2) {
    return join(choices, "");
  }
  const std::string last = std::move(choices.back());
  choices.pop_back();
  return concat(join(choices, ", "), " or ", last);
}

int count_value(std::string_view flag, std::string_view text, int min, int max) {
  const auto value = parse_number(text);
  if (!value || *value < min || *value > max) {
    refuse_value(flag, concat("a whole number from ", min, " to ", max), text);
  }
  return *value;
}

double amount_value(std::string_view flag, std::string_view text) {
  constexpr int max = 1'000'000;
  const double value = parse_number<double>(text).value_or(-1);
  if (value >= 0 && value <= max) {  // False for NaN.
    return value;
  }
  refuse_value(flag, concat("a number from 0 to ", max), text);
}

double seconds_value(std::string_view flag, std::string_view text) {
  constexpr double day = 86'400;
  const double value = parse_number<double>(text).value_or(0);
  if (value > 0 && value <= day) {  // False for NaN.
    return value;
  }
  refuse_value(flag, concat("seconds, above 0 and up to ", day), text);
}

std::string device_value(std::string_view flag, std::string_view text) {
  const bool is_uuid = text.starts_with("GPU-") || text.starts_with("MIG-");
  if (!parse_number<std::size_t>(text) && (!is_uuid || text.find(',') != std::string_view::npos)) {
    refuse_value(flag, "one index, or one UUID that starts with GPU- or MIG-", text);
  }
  return std::string(text);
}

std::string driver_version_value(std::string_view flag, std::string_view text) {
  const auto is_number = [](const std::string& part) {
    return parse_number<unsigned>(part).has_value();
  };
  // split() drops an empty last part, so without the added dot "595." would pass.
  if (!std::ranges::all_of(split(concat(text, '.'), '.'), is_number)) {
    refuse_value(flag, "a version such as 595.45.04, or its start", text);
  }
  return std::string(text);
}

}  // namespace cufault
