#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cufault {

/// Escapes and word-wraps the text. The default width gives a format_details() row 100 columns.
std::string as_paragraph(std::string_view text, std::size_t width = 86);

/// The command that runs each of those cases, one a line.
std::string commands_to_run(const std::vector<std::string>& cases);

}  // namespace cufault
