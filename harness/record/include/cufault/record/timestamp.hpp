#pragma once

#include <chrono>
#include <string>

namespace cufault {

/// "2026-01-31T23:59:59", in UTC.
std::string utc_timestamp(std::chrono::system_clock::time_point time);

}  // namespace cufault
