#pragma once

#include <cufault/diagnose/labels.hpp>
#include <cufault/system/input_file.hpp>

#include "tally.hpp"

// Each reader adds a file's labels to a tally. It throws std::runtime_error, with a cause that does
// not name the file, rather than guess or leave a label out.

namespace cufault::labels {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct ReadResult {
  Source source{};
  std::uint64_t rows = 0;
  std::vector<Warning> warnings{};
};

ReadResult read_array(InputFile& file, Tally& tally);
ReadResult read_table(InputFile& file, const std::optional<std::string>& column, Tally& tally);

}  // namespace cufault::labels
