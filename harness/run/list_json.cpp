#include <cufault/record/json_parts.hpp>
#include <cufault/run/json.hpp>

namespace cufault {
namespace {

Json needs_json(const Needs& needs) {
  Json features = Json::array();
  for (const auto& [attribute, feature] : needs.attributes) {
    features.push_back(feature);
  }
  return {{"gpu", name_of(needs.gpu)},
          {"compute_capability",
           needs.capability == 0 ? Json() : Json(capability_text(needs.capability))},
          {"memory_bytes", needs.memory},
          {"features", features},
          {"devices", needs.devices}};
}

Json case_json(const ListedCase& listed) {
  const CaseInfo& info = listed.info;
  Json by_detector;
  for (const Detector detector : all_values<Detector>()) {
    by_detector[std::string(name_of(detector))] = {
        {"risk", name_of(risk_under(detector, info))},
        {"expected", expectation_json(expectation_under(detector, info))},
        {"unfit", or_null(why_unfit(detector, info))}};
  }
  return {{"suite", listed.suite},
          {"name", info.name},
          {"mistake", info.mistake},
          {"remedy", info.remedy},
          {"risk", name_of(risk_under(Detector::plain, info))},
          {"expected", expectation_json(expectation_under(Detector::plain, info))},
          {"detectors", by_detector},
          {"sanitizer_tool", name_of(info.sanitizer.tool)},
          {"needs", needs_json(info.needs)},
          {"alone", info.alone},
          {"source", source_json(info)}};
}

}  // namespace

std::string list_json(const std::vector<ListedCase>& cases) {
  return dump({{"format", "cufault-list"}, {"version", 1}, {"cases", array_of(cases, case_json)}});
}

}  // namespace cufault
