#include "matrix_text.hpp"

#include <fmt/core.h>

namespace cufault {
namespace {

constexpr std::string_view all_families = "all families";

std::string count_or_dot(std::ptrdiff_t count) { return count == 0 ? "." : std::to_string(count); }

}  // namespace

std::string matrix_text(const std::vector<MatrixRow>& rows) {
  if (std::ranges::all_of(rows, [](const MatrixRow& row) { return row.ran == 0; })) {
    return "";
  }
  std::size_t width = all_families.size();
  for (const MatrixRow& row : rows) {
    width = std::max(width, row.family.size());
  }
  const auto line = [&](auto family, auto detector, auto ran, auto caught, auto at, auto seconds) {
    std::string text =
        fmt::format("{:<{}}  {:<9} {:>5} {:>7} ", family, width, detector, ran, caught);
    for (const Catch place : all_values<Catch>()) {
      text += fmt::format("{:>7}", at(place));
    }
    return text + fmt::format("{:>9}\n", seconds);
  };

  std::string table = line("family", "detector", "ran", "caught", name_of<Catch>, "seconds");
  const bool has_one_family = std::ranges::all_of(rows, [&](const MatrixRow& row) {
    return row.family.empty() || row.family == rows.front().family;
  });
  std::string_view previous;
  for (const MatrixRow& row : rows) {
    if (row.family.empty() && has_one_family) {
      continue;  // The totals would repeat it.
    }
    const std::string_view family = row.family.empty() ? all_families : row.family;
    table += line(
        family == previous ? "" : family, name_of(row.detector), row.ran, row.catches.size(),
        [&](Catch place) { return count_or_dot(row.caught_at(place)); },
        fmt::format("{:.1f}", row.seconds));
    previous = family;
  }
  return table + '\n';
}

}  // namespace cufault
