#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <cufault/base/names.hpp>

// The values that a shell's Tab may put after a flag, or in place of an argument.

namespace cufault::cli {

struct Completion {
  std::string word;
  std::string description{};
};

using Completions = std::vector<Completion>;

/// By the long name of a flag, or the name of an argument.
using CompletionsByOption = std::map<std::string, std::function<Completions()>>;

Completions complete_words(const std::vector<std::string>& words);

template <NamedEnum Enum>
Completions complete_names() {
  return complete_words(all_names<Enum>());
}

inline Completions complete_nothing() { return {}; }

// These ask cufault's built-in suites for their names, which needs no GPU.
Completions complete_cases();
Completions complete_benchmarks();
Completions complete_variants();

}  // namespace cufault::cli
