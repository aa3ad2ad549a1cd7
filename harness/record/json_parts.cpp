#include "json_parts.hpp"

#include <cufault/model/error_codes.hpp>
#include <cufault/model/gpu.hpp>

namespace cufault {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void add_error(Json& object, int code) {
  object["error"] = code == 0 ? Json() : Json(error_name(code));
  object["code"] = code;
}

Json assertion_json(const std::optional<DeviceAssert>& assertion) {
  if (!assertion) {
    return nullptr;
  }
  return {{"file", text_or_null(assertion->file)},
          {"line", or_null(assertion->line)},
          {"kernel", text_or_null(assertion->kernel)},
          {"block", or_null(assertion->block)},
          {"thread", or_null(assertion->thread)},
          {"condition", text_or_null(assertion->condition)}};
}

Json expectation_json(const Expectation& expected) {
  Json object;
  add_error(object, expected.error);
  object.update({{"point", name_of(expected.point)},
                 {"sticky", expected.sticky},
                 {"step", text_or_null(expected.step)},
                 {"earliest", text_or_null(expected.earliest)},
                 {"assertion", assertion_json(expected.assertion)},
                 {"exception", text_or_null(expected.exception)},
                 {"status", or_null(expected.status)},
                 {"basis", expected.observed_on.empty() ? "documented" : "observed"},
                 {"observed_on", Json::array()}});
  for (const int capability : expected.observed_on) {
    object["observed_on"].push_back(capability_text(capability));
  }
  return object;
}

Json source_json(const CaseInfo& info) { return {{"file", info.file}, {"line", info.line}}; }

std::string dump(const Json& document) {
  return document.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace cufault
