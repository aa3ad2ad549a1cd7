#pragma once

#include <vector>

#include <cufault/suite/case.hpp>

namespace cufault::detail {

struct Case {
  CaseInfo info;
  void (*body)(Trial&);
};

/// The cases that CUFAULT_CASE has declared in this program.
std::vector<Case> registered_cases();

}  // namespace cufault::detail
