#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault {

/// For each offset in a module, the calls that it is within: the innermost inlined one first, and
/// the real function last.
using FramesByOffset = std::map<std::uint64_t, std::vector<Frame>>;

/// Fills in the frames of each offset from the file's symbols and debug information, or from a
/// separate debug file on this machine. False if the file cannot be read.
bool look_up_offsets(const std::string& module, FramesByOffset& frames);

}  // namespace cufault
