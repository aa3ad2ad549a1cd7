#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault {

/// The line of an instruction in a loaded cubin, and then the line of each call that it is inlined
/// into. Empty unless the cubin was built with line information.
std::vector<Frame> device_frames(const std::string& cubin, std::uint64_t instruction);

/// The same, from the cubin's .debug_line and .debug_str. Empty if they are damaged.
std::vector<Frame> frames_in_line_tables(std::string_view tables, std::string_view strings,
                                         std::uint64_t instruction);

}  // namespace cufault
