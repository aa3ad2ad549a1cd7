#pragma once

#include <span>
#include <string>
#include <vector>

#include "commands.hpp"

namespace cufault::cli {

/// Answers `cufault __complete WORD...`, which the scripts in shells/ run at each Tab. The last of
/// `words` is the unfinished one.
///
/// The reply's first line says what the shell may add by itself: `files`, `folders`, `programs` or
/// `nothing`. Each further line is a word, optionally followed by a tab and its description.
std::string complete(const CLI::App& app, std::span<const Subcommand> commands,
                     std::vector<std::string> words);

}  // namespace cufault::cli
