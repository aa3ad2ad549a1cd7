#include <cmath>

#include <cufault/record/json_writing.hpp>

namespace cufault {

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string dump(const Json& document) {
  return document.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace cufault
