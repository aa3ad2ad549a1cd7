#pragma once

#include <string>
#include <vector>

#include <cufault/intercept/call_site.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault {

/// Gives each frame its function, file and line, with a frame more for each inlined
/// call, and drops those that are not the program's own. Returns a note for each thing that failed.
std::vector<std::string> name_frames(const std::vector<CallSite*>& sites, const StopFlag& stop);

}  // namespace cufault
