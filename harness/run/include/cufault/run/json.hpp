#pragma once

#include <string>
#include <vector>

#include <cufault/machine/suites.hpp>
#include <cufault/run/run_record.hpp>

namespace cufault {

/// A "cufault-run" document.
std::string run_json(const RunRecord& record);

/// A "cufault-list" document.
std::string list_json(const std::vector<ListedCase>& cases);

}  // namespace cufault
