#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "match.hpp"

// Tells by time and host which errors belong together.

namespace cufault::explain {

/// How long a failed GPU is taken to stay so, and a log to be read after the failure that it shows.
inline constexpr std::int64_t few_days = 3 * day;

/// Whether the logs show that `earlier` ended more than `seconds` before `later` began. Without
/// times to compare, this goes by reboots, by how long a log goes on, and by lines.
bool is_long_before(const Match& earlier, const Match& later, std::int64_t seconds = incident_gap);

bool are_simultaneous(const Match& one, const Match& other);

bool may_share_host(const Match& one, const Match& other);
bool may_share_gpu(const Match& one, const Match& other);

/// Marks the causes that were over before another began, and notes where a link to an Xid rests on
/// an assumption about clocks. `roots` is from first_causes().
void mark_incidents(std::vector<Match>& matches, const std::vector<std::size_t>& roots);

}  // namespace cufault::explain
