#pragma once

#include <string>
#include <vector>

#include <cufault/compare/change.hpp>

namespace cufault {

/// A change that someone has looked at. A member that is empty matches anything.
struct Acceptance {
  std::string glob{};
  ChangeKind kind = ChangeKind::error;
  std::string suite{};
  std::string detector{};
  std::string before{};  ///< Part of the change's text, as is `after`.
  std::string after{};
  std::string reason{};
  bool used = false;
};

/// Throws UnusableFile.
std::vector<Acceptance> read_acceptances(const std::string& path);

/// Gives each change the reason of the first entry that matches it, and marks those that do.
void accept(std::vector<Change>& changes, std::vector<Acceptance>& acceptances);

/// Whether an entry accepts that a result fails, however long it has. Marks those that do.
bool accept_failure(const StoredResult& result, std::vector<Acceptance>& acceptances);

/// A warning for each entry that has matched nothing.
std::vector<std::string> warn_of_unused(const std::vector<Acceptance>& acceptances);

}  // namespace cufault
