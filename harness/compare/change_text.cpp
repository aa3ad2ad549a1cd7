#include "change_text.hpp"

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/model/details.hpp>

namespace cufault {

std::vector<std::span<const Change>> by_kind(const std::vector<Change>& changes) {
  std::vector<std::span<const Change>> runs;
  for (const ChangeKind kind : all_values<ChangeKind>()) {
    if (const auto run = std::ranges::equal_range(changes, kind, {}, &Change::kind); !run.empty()) {
      runs.emplace_back(run);
    }
  }
  return runs;
}

std::string section_title(std::span<const Change> changes) {
  const ChangeKind kind = changes.front().kind;
  const auto accepted =
      std::ranges::count_if(changes, [](const Change& each) { return each.accepted.has_value(); });
  const char* const otherwise = kind == ChangeKind::inconclusive ? "result" : "change";
  const char* const noun = is_regression(kind) ? "regression" : otherwise;
  return concat(heading_of(kind), " (", name_of(kind), "): ", count_of(changes.size(), noun),
                accepted > 0 ? concat(", ", accepted, " accepted") : "");
}

std::string change_text(const std::string& title, const Change& change, const std::string& before,
                        const std::string& after) {
  return concat("  ", one_line(title), '\n',
                format_details({{before, one_line(change.before)},
                                {after, one_line(change.after)},
                                {"accepted", one_line(change.accepted.value_or(""))},
                                {"rerun", one_line(change.rerun)}},
                               4));
}

std::string warnings_text(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) {
    text += concat("warning: ", one_line(warning), '\n');
  }
  return text;
}

}  // namespace cufault
