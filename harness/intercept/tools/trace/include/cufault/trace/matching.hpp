#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include <cufault/trace/trace.hpp>

namespace cufault {

/// Which changes of one trace the other has too.
///
/// A site that one thread uses on one stream is compared in order. Any other site's changes may
/// come in any order, so thread timing is no difference. And where the traces have different sites,
/// as after a rebuild or with another kernel, the same bytes from anywhere will do.
struct Matching {
  std::vector<bool> is_unmatched_in_one{};  ///< By entry.
  std::vector<bool> is_unmatched_in_other{};
  std::set<std::uint64_t> aligned_sites{};  ///< The IDs of those that ran equally often in both.
};

/// The sites that made the same changes in both traces, but in another order.
std::set<std::uint64_t> find_reordered_sites(const Trace& one, const Trace& other);

/// The order of `reordered_sites` does not count.
Matching match(const Trace& one, const Trace& other,
               const std::set<std::uint64_t>& reordered_sites);

}  // namespace cufault
