#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <cufault/model/result.hpp>

// Which detector catches what.

namespace cufault {

/// Where a mistake was reported.
enum class DetectionPoint {
  init,
  call,
  launch,
  sync,
  tool,  ///< In a tool's report, whatever the program saw afterwards.
};

constexpr auto names_of(DetectionPoint /*tag*/) {
  return std::to_array<std::string_view>({"init", "call", "launch", "sync", "tool"});
}

/// One detector's results for one family of cases.
struct MatrixRow {
  std::string family{};  ///< Empty for all families together.
  Detector detector = Detector::plain;
  std::size_t ran = 0;
  std::size_t skipped = 0;
  std::vector<DetectionPoint> catches{};  ///< One for each case whose mistake was reported.
  double seconds = 0;                     ///< The sum over its cases, with their controls.

  [[nodiscard]] std::ptrdiff_t caught_at(DetectionPoint place) const {
    return std::ranges::count(catches, place);
  }
};

/// A row for each family and detector, by name, and then each detector's total. A case's family is
/// its name up to the first `/`.
std::vector<MatrixRow> detector_matrix(const std::vector<Result>& results);

/// The rows as a table with a blank line after it, or nothing if no case ran.
std::string matrix_text(const std::vector<MatrixRow>& rows);

}  // namespace cufault
