#include <algorithm>
#include <map>
#include <unordered_map>

#include <cufault/base/scramble.hpp>
#include <cufault/trace/matching.hpp>

namespace cufault {
namespace {

using SummariesById = std::map<std::uint64_t, SiteSummary>;

SummariesById summaries_by_id(const Trace& trace) {
  SummariesById all;
  for (const auto& [number, summary] : trace.summaries()) {
    SiteSummary& sum = all[trace.id_of(number)];
    sum = {sum.operations + summary.operations, sum.operations == 0 ? summary.thread : 0,
           sum.contents + summary.contents, sum.sequence + summary.sequence};
  }
  return all;
}

/// How a site's changes are matched.
enum class Alignment { by_content, by_site, in_order, known_equal };

using Alignments = std::map<std::uint64_t, Alignment>;

/// Visits the index and the key of each change that has yet to be matched.
void for_each_key(const Trace& trace, const Alignments& alignments, auto visit) {
  trace.for_each([&](const TraceOperation& operation) {
    const std::uint64_t site = trace.id_of(operation.head().site);
    const auto found = alignments.find(site);
    const Alignment alignment = found != alignments.end() ? found->second : Alignment::by_content;
    const std::uint64_t place =
        alignment == Alignment::by_content
            ? 0
            : scramble(site, alignment == Alignment::in_order ? operation.head().occurrence : 0);
    std::size_t index = operation.first_entry;
    for (const TraceEntry& entry : operation.entries) {
      if (entry.has_changed && alignment != Alignment::known_equal) {
        visit(index, scramble(content_of(entry), place));
      }
      ++index;
    }
  });
}

struct Share {
  std::size_t index;
  std::size_t count;
};

void match_share(const Trace& one, const Trace& other, const Alignments& alignments, Share share,
                 Matching& matching) {
  struct Counts {
    std::uint32_t left_in_other = 0;
    std::uint32_t matched = 0;
  };
  std::unordered_map<std::uint64_t, Counts> counts;
  const auto for_each_in_share = [&](const Trace& trace, auto visit) {
    for_each_key(trace, alignments, [&](std::size_t index, std::uint64_t key) {
      if (key % share.count == share.index) {
        visit(index, key);
      }
    });
  };
  for_each_in_share(other, [&](std::size_t, std::uint64_t key) { ++counts[key].left_in_other; });
  for_each_in_share(one, [&](std::size_t index, std::uint64_t key) {
    const auto found = counts.find(key);
    if (found == counts.end() || found->second.left_in_other == 0) {
      matching.is_unmatched_in_one[index] = true;
    } else {
      found->second = {found->second.left_in_other - 1, found->second.matched + 1};
    }
  });
  for_each_in_share(other, [&](std::size_t index, std::uint64_t key) {
    std::uint32_t& matched = counts[key].matched;
    matching.is_unmatched_in_other[index] = matched == 0;
    matched -= matched > 0 ? 1 : 0;
  });
}

}  // namespace

std::set<std::uint64_t> find_reordered_sites(const Trace& one, const Trace& other) {
  SummariesById others = summaries_by_id(other);
  std::set<std::uint64_t> reordered;
  for (const auto& [site, summary] : summaries_by_id(one)) {
    if (others[site].contents == summary.contents && others[site].sequence != summary.sequence) {
      reordered.insert(site);
    }
  }
  return reordered;
}

Matching match(const Trace& one, const Trace& other,
               const std::set<std::uint64_t>& reordered_sites) {
  Matching matching{std::vector<bool>(one.entries()), std::vector<bool>(other.entries())};
  Alignments alignments;
  SummariesById others = summaries_by_id(other);
  for (const auto& [site, summary] : summaries_by_id(one)) {
    const SiteSummary& twin = others[site];
    if (twin.operations == summary.operations) {
      const bool has_order =
          summary.thread != 0 && twin.thread != 0 && !reordered_sites.contains(site);
      const bool is_equal =
          has_order ? twin.sequence == summary.sequence : twin.contents == summary.contents;
      alignments[site] = has_order ? Alignment::in_order : Alignment::by_site;
      alignments[site] = is_equal ? Alignment::known_equal : alignments[site];
      matching.aligned_sites.insert(site);
    }
  }
  const auto is_known_equal = [](const auto& each) {
    return each.second == Alignment::known_equal;
  };
  if (one.operations() == other.operations() && alignments.size() == others.size() &&
      std::ranges::all_of(alignments, is_known_equal)) {
    return matching;
  }

  // A share of the keys at a time, so that memory is bounded.
  constexpr std::size_t keys_in_a_pass = 500'000;
  const std::size_t passes = 1 + (std::max(one.changes(), other.changes()) / keys_in_a_pass);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    match_share(one, other, alignments, {pass, passes}, matching);
  }
  return matching;
}

}  // namespace cufault
