#pragma once

#include <string>
#include <vector>

#include <cufault/compare/change.hpp>

namespace cufault {

/// A change that someone has reviewed. A member that is empty matches anything.
struct Acceptance {
  std::string glob{};
  ChangeKind kind = ChangeKind::error;
  std::string suite{};
  std::string detector{};
  std::string before{};  ///< Whole words of the change's text, as is `after`.
  std::string after{};
  std::string reason{};
  bool used = false;
};

/// Throws UnusableFile.
std::vector<Acceptance> read_acceptances(const std::string& path);

/// Gives each change the reason of the first entry that matches it, and marks the matching entries.
void accept(std::vector<Change>& changes, std::vector<Acceptance>& acceptances);

/// A warning for each entry that has matched nothing.
std::vector<std::string> warn_of_unused(const std::vector<Acceptance>& acceptances);

}  // namespace cufault
