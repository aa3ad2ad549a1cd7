#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <cufault/trace/trace.hpp>

// Follows the differences between two traces from buffer to buffer, back to where each began.

namespace cufault {

/// The IDs of an operation's site and of its buffer's.
using SiteAndBuffer = std::pair<std::uint64_t, std::uint64_t>;

SiteAndBuffer ids_of(const Trace& trace, const TraceEntry& entry);

/// What differs between runs of the same program on the same machine.
struct Noise {
  std::set<std::uint64_t> workspaces{};              ///< Allocation sites.
  std::map<SiteAndBuffer, std::uint32_t> varying{};  ///< Each from that occurrence on.
  /// Buffers that two streams use at once, so that a checksum depends on their timing.
  std::set<SiteAndBuffer> unordered{};
  std::set<std::uint64_t> reordered_sites{};
  /// Whether it reaches the host. Then whatever is computed from it is noise too.
  bool spreads = false;

  [[nodiscard]] bool covers(const Trace& trace, const TraceEntry& entry) const;
  void add(const Noise& other);
};

/// The noise that the shim could tell without a second run.
Noise workspaces_in(const ShimLog& log, const Trace& trace);

/// A change that the other trace does not have.
struct Mismatch {
  std::size_t operation = 0;
  TraceEntry entry{};
};

/// A result that differs, and the mismatch that it descends from.
struct DifferentResult {
  Mismatch result{};
  Mismatch origin{};
  bool is_noise = false;  ///< Whether the origin is.
};

/// One trace's side of the differences.
struct Divergence {
  static constexpr std::size_t timeline_steps = 64;

  std::vector<DifferentResult> results{};  ///< The first from each origin's site.
  /// The first at each site of those that are no noise, and whose inputs were still equal.
  std::vector<Mismatch> origins{};
  std::map<SiteAndBuffer, Mismatch> first_mismatches{};
  /// How many operations have a mismatch that is no noise, in equal steps from start to end.
  std::array<std::size_t, timeline_steps> timeline{};
};

struct TraceComparison {
  Divergence one{};
  Divergence other{};
  std::set<std::uint64_t> aligned_sites{};
};

/// Unless `counts_shared_memory`, only downloads are results, and not managed or pinned memory.
TraceComparison compare_traces(const Trace& one, const Trace& other, const Noise& noise,
                               bool counts_shared_memory = true);

/// The operation in `other` with that site and occurrence, if there is one, and its entry for the
/// same argument.
std::optional<Mismatch> find_counterpart(const Trace& trace, const TraceEntry& entry,
                                         const Trace& other);

}  // namespace cufault
