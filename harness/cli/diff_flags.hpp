#pragma once

#include <string>
#include <string_view>

#include <cufault/compare/diff.hpp>

#include "commands.hpp"

// The flags that `diff` and `fleet` share.

namespace cufault::cli {

/// A target for option_adder() that stores `read(path)`.
auto read_from_file(auto& target, auto read) {
  return
      [&target, read](std::string_view /*flag*/, const std::string& path) { target = read(path); };
}

void add_diff_options(CLI::App& command, DiffOptions& options);

}  // namespace cufault::cli
