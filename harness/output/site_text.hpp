#pragma once

#include <string>
#include <vector>

#include <cufault/model/details.hpp>
#include <cufault/model/sweep.hpp>

namespace cufault {

/// The innermost frames, one a line.
std::string stack_text(const CallSite& site);

/// What a person needs to understand a site's outcome and to reproduce it.
std::vector<Detail> details_of(const SiteResult& result);

}  // namespace cufault
