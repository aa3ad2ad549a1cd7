#include "read_answers.hpp"

#include <algorithm>
#include <set>

#include <cufault/base/text.hpp>
#include <cufault/model/known_bug.hpp>

namespace cufault {
namespace {

std::vector<StoredValue> stored_values_of(const JsonView& list) {
  std::vector<StoredValue> values = list.map([](const JsonView& value) {
    const std::string unit = value["unit"].text_or_empty();
    return StoredValue{value["name"].text(),
                       value["value"].text() + (unit.empty() ? "" : ' ' + unit)};
  });
  std::ranges::sort(values);
  const auto repeated = std::ranges::adjacent_find(values, {}, &StoredValue::name);
  if (repeated != values.end()) {
    list.reject(concat("has two values named '", repeated->name.substr(0, 80), "'"));
  }
  return values;
}

std::string software_under_test(const JsonView& result) {
  auto versions = versions_by_name(result["software"]);
  // A bug of the driver has a version, though the case names no software.
  if (const JsonView bug = result["known_bug"]; bug["version"].present()) {
    versions.try_emplace(bug["software"].text(), bug["version"].text());
  }
  std::vector<std::string> titles;
  titles.reserve(versions.size());
  for (const auto& [name, version] : versions) {
    titles.push_back(concat(name, ' ', version));
  }
  return join(titles, ", ");
}

bool is_bug_present(const JsonView& bug) {
  return bug["present"].if_present(&JsonView::flag).value_or(false);
}

std::string summarise_known_bug(const JsonView& stored) {
  const KnownBug bug{.software = stored["software"].text(),
                     .last_right = stored["last_right"].text_or_empty(),
                     .first_wrong = stored["first_wrong"].text_or_empty(),
                     .last_wrong = stored["last_wrong"].text_or_empty(),
                     .first_right = stored["first_right"].text_or_empty()};
  const std::string version = stored["version"].text_or_empty();
  const std::string tested = bug.software + (version.empty() ? "" : ' ' + version);
  if (!is_bug_present(stored)) {
    return concat("known bug absent from ", tested, " (known in ", describe_versions(bug), ')');
  }
  const std::string evidence = stored["evidence"].text_or_empty();
  return concat("known bug present in ", tested, " (", describe_fix(bug), ')',
                evidence.empty() ? "" : ": ", evidence);
}

}  // namespace

StoredAnswers stored_answers_of(const JsonView& result) {
  return {.bug_present = is_bug_present(result["known_bug"]),
          .software = software_under_test(result),
          .values = stored_values_of(result["values"])};
}

std::string summarise_answers(const JsonView& result, const StoredAnswers& answers) {
  if (result["known_bug"].present()) {
    return summarise_known_bug(result["known_bug"]);
  }
  if (!result["claim"].present()) {
    return "";
  }
  const std::size_t count = answers.values.size();
  return count == 0 ? "right answers" : count_of(count, "value") + " measured";
}

std::map<std::string, std::string> versions_by_name(const JsonView& software) {
  std::set<std::pair<std::string, std::string>> distinct;
  for (const JsonView& each : software.elements()) {
    distinct.emplace(each["name"].text(), each["version"].text());
  }
  std::map<std::string, std::string> versions;
  for (const auto& [name, version] : distinct) {
    std::string& joined = versions[name];
    joined += joined.empty() ? version : ", " + version;
  }
  return versions;
}

}  // namespace cufault
