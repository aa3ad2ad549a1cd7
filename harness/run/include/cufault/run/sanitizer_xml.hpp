#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include <cufault/model/finding.hpp>

namespace cufault {

class UnreadableReport : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The first entry of what `compute-sanitizer --xml` saved, or nothing if it has none. A failed
/// call counts only if there is no other entry, since it is often a follow-on error. Throws
/// UnreadableReport.
std::optional<Report> read_sanitizer_xml(std::string_view xml);

}  // namespace cufault
