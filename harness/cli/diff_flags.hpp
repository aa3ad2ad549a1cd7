#pragma once

#include <optional>
#include <string>

#include <cufault/base/flag_values.hpp>
#include <cufault/compare/diff.hpp>

#include "commands.hpp"

// --accept and --tolerance, which `diff` and `fleet` share.

namespace cufault::cli {

struct DiffOptionFlags {
  std::optional<std::string> accept;
  std::string tolerance = "10";
};

inline void add_diff_options(CLI::App& command, DiffOptionFlags& flags) {
  const auto option = option_adder(command);
  option("--accept", "FILE", flags.accept, "Changes that have been reviewed, each with its reason");
  option("--tolerance", "PCT", flags.tolerance,
         "How far apart two times' intervals may lie (default: 10)");
}

/// Throws a CommandError.
inline DiffOptions to_diff_options(const DiffOptionFlags& flags) {
  return {amount_value("--tolerance", flags.tolerance),
          flags.accept ? read_acceptances(*flags.accept) : std::vector<Acceptance>{}};
}

}  // namespace cufault::cli
