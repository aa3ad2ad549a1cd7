#pragma once

#include <string>
#include <vector>

#include <cufault/compare/stored_record.hpp>

// Facts that do not affect a verdict, but limit how far it can be trusted.

namespace cufault {

/// Empty text stands for a fact that the record does not have.
struct FactChange {
  std::string name;
  std::string before;
  std::string after;
};

std::vector<FactChange> compare_environments(const StoredRecord& before, const StoredRecord& after);

std::vector<std::string> warnings_about(const StoredRecord& record);

/// The warnings about comparing the two, besides each record's own.
std::vector<std::string> warnings_about(const StoredRecord& before, const StoredRecord& after);

}  // namespace cufault
