#pragma once

#include <string>
#include <vector>

#include <cufault/compare/change.hpp>

// What has no part in a verdict, but must be known before relying on one.

namespace cufault {

/// Empty text stands for a fact that the record does not have.
struct FactChange {
  std::string name;
  std::string before;
  std::string after;
};

std::vector<FactChange> compare_environments(const StoredRecord& before, const StoredRecord& after);

std::vector<std::string> caveats_of(const StoredRecord& record);

/// Those of the comparison, beyond each record's own.
std::vector<std::string> caveats_of(const StoredRecord& before, const StoredRecord& after);

}  // namespace cufault
