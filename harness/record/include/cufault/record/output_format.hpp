#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Recognises what cufault has written, so that an output replaces nothing else.

namespace cufault {

enum class Syntax : std::uint8_t { json, junit, markdown };

struct OutputFormat {
  std::string name;  ///< Such as "cufault-run".
  Syntax syntax = Syntax::json;
};

/// "cufault-run JSON".
std::string describe(const OutputFormat& format);

/// Whether `text` is one whole document of that format, from this or any other release.
bool has_format(std::string_view text, const OutputFormat& format);

/// Whether `text` is a record of run, bench or sweep in which something was tested on a GPU.
bool has_gpu_results(std::string_view text);

}  // namespace cufault
