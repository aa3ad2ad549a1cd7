#pragma once

#include <string>
#include <vector>

#include <cufault/machine/suites.hpp>

namespace cufault {

/// One line a case: its name, its risk and what it expects.
std::string case_table(const std::vector<ListedCase>& cases);

/// All that a case says about itself.
std::string case_page(const ListedCase& listed);

/// A "cufault-list" document.
std::string list_json(const std::vector<ListedCase>& cases);

}  // namespace cufault
