#pragma once

#include <string>

#include <cufault/intercept/call_site.hpp>
#include <cufault/model/details.hpp>

namespace cufault {

/// The innermost frames, one a line.
std::string stack_text(const CallSite& site);

}  // namespace cufault
