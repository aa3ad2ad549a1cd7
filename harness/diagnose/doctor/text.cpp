#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/model/details.hpp>

#include "../prose.hpp"

namespace cufault::doctor {
namespace {

constexpr std::size_t margin = 18;
constexpr std::size_t text_width = 100 - margin;
constexpr std::size_t advice_width = 70;  // The text width, less a label.

std::string_view label_of(Status status) {
  switch (status) {
    case Status::incomplete: return "UNKNOWN";
    case Status::no_gpu: return "NO GPU";
    case Status::problem: return "PROBLEM";
    case Status::unhealthy: return "UNHEALTHY";
    default: return name_of(status);
  }
}

std::string finding_text(const Check& check) {
  std::string text;
  std::string opening = fmt::format("{:<8} {}", label_of(check.status), name_of(check.topic));
  for (const std::string& line : split(as_paragraph(check.text, text_width), '\n')) {
    text += fmt::format("{:<{}}{}\n", opening, margin, line);
    opening.clear();
  }
  return text;
}

std::string advice_text(const Check& check) {
  std::vector<Detail> rows{{"cause", as_paragraph(check.cause, advice_width)},
                           {"remedy", as_paragraph(check.remedy, advice_width)}};
  for (const std::string& command : check.commands) {
    rows.push_back({"", "$ " + one_line(command)});  // Not wrapped, so that it can be copied.
  }
  rows.push_back({"reproduce", commands_to_run(check.cases)});
  return format_details(rows, margin);
}

}  // namespace

std::string examination_text(const Examination& examination) {
  std::string text;
  const std::vector<Check>& checks = examination.checks;
  for (auto check = checks.begin(); check != checks.end(); ++check) {
    text += finding_text(*check);
    // Consecutive checks with the same advice print it once.
    const std::string advice = advice_text(*check);
    const auto next = std::next(check);
    text += next != checks.end() && advice_text(*next) == advice ? "" : advice;
  }
  return concat(text, '\n', examination.headline, '\n');
}

}  // namespace cufault::doctor
