#include <algorithm>

#include <cufault/base/scramble.hpp>
#include <cufault/base/text.hpp>
#include <cufault/trace/difference.hpp>
#include <cufault/trace/repeatability.hpp>
#include <cufault/trace/wording.hpp>

namespace cufault {
namespace {

/// One trace, and its side of the differences.
struct Side {
  const KeptTrace* kept;
  const Divergence* divergence;
  const Noise* noise;  ///< Of both traces.

  [[nodiscard]] const Trace& trace() const { return kept->trace; }
  [[nodiscard]] const TraceSite& site_of(const Mismatch& each) const {
    return trace().site(each.entry.site);
  }

  /// Whether repeated runs have shown that its origin varies by itself.
  [[nodiscard]] bool comes_from_noise(const DifferentResult& each) const {
    const SiteAndBuffer ids = ids_of(trace(), each.origin.entry);
    return noise->varying.contains(ids) && !noise->unordered.contains(ids);
  }

  /// From where it stops repeating itself, a difference says nothing.
  [[nodiscard]] bool repeats_at(const Mismatch& each) const {
    return each.operation < kept->first_varying.value_or(trace().operations());
  }
};

struct Blame {
  const Side* side = nullptr;
  Mismatch origin{};
  std::optional<Mismatch> result{};
};

/// The origin of the first result that differs. Without one, the first operation that both traces
/// have, and that made other bytes. Another kernel's own temporaries are no difference.
std::optional<Blame> find_blame(const std::array<Side, 2>& sides,
                                const std::set<std::uint64_t>& aligned_sites) {
  std::optional<Blame> blame;
  const auto consider = [&](const Blame& each) {
    const auto rank = [](const Blame& one) { return std::pair(!one.result, one.origin.operation); };
    const bool repeats = std::ranges::all_of(sides, [&](const Side& side) {
      return !side.kept->first_varying || side.repeats_at(each.origin);
    });
    if (repeats && (!blame || rank(each) < rank(*blame))) {
      blame = each;
    }
  };
  for (const auto& [side, other] :
       {std::pair(&sides[1], sides.data()), std::pair(sides.data(), &sides[1])}) {
    for (const DifferentResult& each : side->divergence->results) {
      if (!side->comes_from_noise(each)) {
        consider({side, each.origin, each.result});
      }
    }
    for (const Mismatch& origin : side->divergence->origins) {
      const CallSite& site = side->site_of(origin).site;
      const auto has_same_kernel = [&site, other = other](const Mismatch& each) {
        return other->site_of(each).site.kernel == site.kernel;
      };
      // If nothing reaches the host, any buffer may be a result.
      if (aligned_sites.contains(site.id) || side->trace().results() == 0 ||
          std::ranges::any_of(other->divergence->origins, has_same_kernel)) {
        consider({side, origin});
      }
    }
  }
  return blame;
}

/// The checksums of an operation's buffers just after it, in the order of its entries.
std::vector<TraceEntry> buffers_after(const Trace& trace, std::size_t index) {
  std::map<std::uint32_t, std::uint64_t> digests;
  std::vector<TraceEntry> buffers;
  trace.for_each([&](const TraceOperation& operation) {
    for (TraceEntry entry : operation.entries) {
      if (entry.is_new || entry.has_changed) {
        digests[entry.buffer] = entry.has_changed ? entry.digest : 0;
      }
      if (operation.index == index) {
        entry.digest = digests[entry.buffer];
        buffers.push_back(entry);
      }
    }
  });
  return buffers;
}

/// While streams write one buffer at once, its checksums depend on their timing. Only its next
/// reader's shows whether they went wrong. Then this gives the first of them with a mismatch.
std::optional<Mismatch> find_concurrent_writer(const Blame& blame, const Side& other) {
  const Side& side = *blame.side;
  const auto twin = side.noise->unordered.empty()
                        ? std::nullopt
                        : find_counterpart(side.trace(), blame.origin.entry, other.trace());
  if (!twin) {
    return std::nullopt;
  }
  const std::vector<TraceEntry> own = buffers_after(side.trace(), blame.origin.operation);
  const std::vector<TraceEntry> twins = buffers_after(other.trace(), twin->operation);
  std::optional<Mismatch> first;
  for (std::size_t index = 0; index < std::min(own.size(), twins.size()); ++index) {
    const TraceEntry& input = own[index];
    for (const auto& [ids, mismatch] : side.divergence->first_mismatches) {
      if (input.buffer != blame.origin.entry.buffer && input.digest != twins[index].digest &&
          mismatch.entry.buffer == input.buffer && side.noise->unordered.contains(ids) &&
          mismatch.operation < first.value_or(blame.origin).operation) {
        first = mismatch;
      }
    }
  }
  return first;
}

/// What the other trace has in the place of that operation.
std::optional<TraceEntry> find_twin(const Blame& blame, const Side& other) {
  if (auto same = find_counterpart(blame.side->trace(), blame.origin.entry, other.trace())) {
    return same->entry;
  }
  std::vector<Mismatch> candidates;
  candidates.reserve(other.divergence->results.size() + other.divergence->origins.size());
  for (const DifferentResult& each : other.divergence->results) {
    candidates.push_back(each.origin);
  }
  std::ranges::copy(other.divergence->origins, std::back_inserter(candidates));
  const TraceSite& site = blame.side->site_of(blame.origin);
  const auto nearest = std::ranges::min_element(candidates, {}, [&](const Mismatch& each) {
    const auto [first, last] = std::minmax(each.operation, blame.origin.operation);
    return std::pair(describe_location(other.site_of(each).site) != describe_location(site.site),
                     last - first);
  });
  return nearest != candidates.end() ? std::optional(nearest->entry) : std::nullopt;
}

std::string inputs_text(const TraceSite& site, bool has_same_scalars) {
  if (site.kind == OperationKind::upload) {
    return "the host uploaded other data";
  }
  if (site.kind == OperationKind::unseen_write) {
    return "the host wrote other data, or a kernel did that read the address from memory";
  }
  if (site.kind == OperationKind::download) {
    return "no traced operation had made its source differ";
  }
  return has_same_scalars ? "still equal"
                          : "the buffers were still equal, but not the other arguments";
}

std::string describe_change(const Trace& trace, const TraceEntry& entry) {
  return concat(
      operation_name(trace.site(entry.site)),
      entry.has_changed ? " left the checksum " + hex_digits(entry.digest, 1) : " changed nothing");
}

TraceDifference describe_difference(const Blame& blame, const std::array<Side, 2>& sides) {
  const bool is_in_after = blame.side == &sides[1];
  const Side& other = sides.at(is_in_after ? 0 : 1);
  const Trace& trace = blame.side->trace();
  const TraceEntry& entry = blame.origin.entry;
  const TraceSite& site = trace.site(entry.site);
  const std::optional<TraceEntry> twin = find_twin(blame, other);
  const bool is_other_kernel =
      twin && other.trace().site(twin->site).site.kernel != site.site.kernel;
  const bool has_same_scalars = !twin || is_other_kernel || twin->scalars == entry.scalars;
  TraceDifference difference{
      .operation = blame.origin.operation,
      .is_in_after = is_in_after,
      .name = site.site.kernel.empty() ? std::string(name_of(site.kind)) : operation_name(site),
      .place = describe_operation(trace, entry),
      .before = twin ? describe_change(other.trace(), *twin) : "no such operation",
      .after = describe_change(trace, entry),
      .were_inputs_equal = has_same_scalars && !is_from_host(site.kind),
      .is_other_kernel = is_other_kernel,
      .reaches_host = blame.result.has_value(),
      .finding = finding_at(trace, entry, "difference",
                            "the results part at " + describe_operation(trace, entry))};
  if (!is_in_after) {
    std::swap(difference.before, difference.after);
  }
  difference.finding.tool = "trace";
  auto& details = difference.finding.details;
  details["operation"] = concat(blame.origin.operation + 1, " of ", trace.operations());
  details["inputs"] = inputs_text(site, has_same_scalars);
  details["result"] = blame.result
                          ? "reaches the host by " + describe_operation(trace, blame.result->entry)
                          : "was not seen to reach the host";
  if (blame.side->noise->unordered.contains(ids_of(trace, entry))) {
    details["streams"] = "another stream uses this buffer at the same time, and may be the cause";
  }
  if (is_other_kernel) {
    const auto [old_kernel, new_kernel] = is_in_after
                                              ? std::pair(&other.trace().site(twin->site), &site)
                                              : std::pair(&site, &other.trace().site(twin->site));
    details["choice"] = concat("another kernel was chosen:\nold ", old_kernel->site.kernel,
                               "\nnew ", new_kernel->site.kernel);
  } else if (twin && site.kind == OperationKind::launch) {
    details["choice"] = "the same kernel in both";
  }
  return difference;
}

}  // namespace

TraceDiff diff_traces(const KeptTrace& before, const KeptTrace& after) {
  Noise noise = before.noise;
  noise.add(after.noise);
  const TraceComparison comparison = compare_traces(before.trace, after.trace, noise);
  const std::array sides{Side{&before, &comparison.one, &noise},
                         Side{&after, &comparison.other, &noise}};
  TraceDiff diff{.operations = after.trace.operations(), .timeline = comparison.other.timeline};
  if (auto blame = find_blame(sides, comparison.aligned_sites)) {
    const Side& other = sides.at(blame->side == sides.data() ? 1 : 0);
    blame->origin = find_concurrent_writer(*blame, other).value_or(blame->origin);
    diff.difference = describe_difference(*blame, sides);
    if (std::min(before.runs, after.runs) < 2) {
      diff.warnings.emplace_back(
          "a trace of one run knows no noise, so this may differ between any two runs");
    }
    return diff;
  }
  for (const Side& side : sides) {
    if (side.kept->first_varying) {
      diff.inconclusive = concat("the first ", count_of(*side.kept->first_varying, "operation"),
                                 " agree, and then the program is ", side.kept->variation);
    } else if (!side.divergence->results.empty()) {
      diff.inconclusive =
          concat("a result differs, but descends from ",
                 describe(side.site_of(side.divergence->results.front().origin)),
                 ", which varies between runs. ",
                 fix_for(side.site_of(side.divergence->results.front().origin), Variation::kernel));
    } else if (side.trace().results() == 0 && !side.divergence->first_mismatches.empty()) {
      diff.inconclusive = "nothing reaches the host, and buffers that vary between runs differ";
    }
  }
  for (const Side& side : sides) {
    if (diff.inconclusive.empty() && !side.divergence->origins.empty()) {
      diff.warnings.push_back(concat(
          "only the ", side.kept == &before ? "old" : "new", " trace has the temporaries of ",
          describe(side.site_of(side.divergence->origins.front())), ", which change no result"));
    }
  }
  return diff;
}

std::uint64_t fingerprint_of(const KeptTrace& kept) {
  const Trace& trace = kept.trace;
  std::uint64_t sum = kept.first_varying.value_or(0);
  trace.for_each([&](const TraceOperation& operation) {
    const TraceEntry& head = operation.head();
    const bool has_order = trace.summaries().at(head.site).thread != 0 &&
                           !kept.noise.reordered_sites.contains(trace.id_of(head.site));
    const std::uint64_t place = scramble(trace.id_of(head.site), has_order ? head.occurrence : 0);
    for (const TraceEntry& entry : operation.entries) {
      if (entry.has_changed && operation.index < kept.first_varying.value_or(trace.operations()) &&
          (entry.is_on_host || !kept.noise.covers(trace, entry))) {
        sum += scramble(content_of(entry), place);
      }
    }
  });
  return sum;
}

}  // namespace cufault
