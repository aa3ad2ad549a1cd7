#include <algorithm>
#include <tuple>
#include <unordered_map>

#include <cufault/trace/divergence.hpp>
#include <cufault/trace/matching.hpp>

namespace cufault {
namespace {

/// How likely a buffer that differs is to be why an operation's output does.
enum class Suspicion {
  high,
  low,  ///< An operation that had it has made an equal output. It may be a workspace.
  noise,
  scratch,  ///< Noise that is no input to what follows, as far as is known.
};

struct Taint {
  Suspicion suspicion = Suspicion::high;
  Mismatch origin{};

  [[nodiscard]] bool is_noise() const { return suspicion >= Suspicion::noise; }
};

class Lineage {
 public:
  Lineage(const Trace& trace, const std::vector<bool>& is_unmatched, const Noise& noise,
          bool counts_shared_memory)
      : trace_(&trace),
        is_unmatched_(&is_unmatched),
        noise_(&noise),
        counts_shared_memory_(counts_shared_memory) {}

  Divergence follow() && {
    if (std::ranges::count(*is_unmatched_, true) > 0) {
      trace_->for_each([this](const TraceOperation& operation) { follow(operation); });
    }
    return std::move(divergence_);
  }

 private:
  void follow(const TraceOperation& operation) {
    for (const TraceEntry& entry : operation.entries) {
      if (entry.is_new) {
        taints_.erase(entry.buffer);
      }
    }
    std::vector<std::pair<std::uint32_t, std::optional<Taint>>> changes;
    bool has_equal_output = false;
    bool differs = false;
    std::size_t index = operation.first_entry;
    for (const TraceEntry& entry : operation.entries) {
      if ((*is_unmatched_)[index++]) {
        const Taint taint = taint_of(operation, entry);
        note_mismatch({operation.index, entry}, taint);
        differs = differs || !taint.is_noise();
        changes.emplace_back(entry.buffer, taint);
      } else if (entry.has_changed) {
        has_equal_output = true;
        changes.emplace_back(entry.buffer, std::nullopt);
      }
    }
    for (const auto& [buffer, taint] : changes) {
      taints_.erase(buffer);
      if (taint && buffer != 0) {
        taints_.emplace(buffer, *taint);
      }
    }
    for (const TraceEntry& entry : operation.entries) {
      if (const auto taint = taints_.find(entry.buffer);
          taint != taints_.end() && has_equal_output) {
        Suspicion& suspicion = taint->second.suspicion;
        suspicion = suspicion == Suspicion::noise && entry.has_changed
                        ? Suspicion::scratch
                        : std::max(suspicion, Suspicion::low);
      }
    }
    divergence_.timeline.at(operation.index * Divergence::timeline_steps / trace_->operations()) +=
        differs ? 1 : 0;
  }

  [[nodiscard]] Taint taint_of(const TraceOperation& operation, const TraceEntry& output) const {
    const OperationKind kind = trace_->site(output.site).kind;
    const bool passes_scratch_on =
        noise_->spreads || kind == OperationKind::download || kind == OperationKind::copy;
    std::optional<Taint> cause;
    const auto rank = [](const Taint& each) {
      return std::pair(each.suspicion, each.origin.operation);
    };
    for (const TraceEntry& input : operation.entries) {
      const auto found = taints_.find(input.buffer);
      if (found == taints_.end()) {
        continue;
      }
      const Taint& taint = found->second;
      const bool is_other_output = input.has_changed && input.buffer != output.buffer;
      const bool may_be_cause = taint.suspicion == Suspicion::scratch
                                    ? passes_scratch_on || input.buffer == output.buffer
                                    : taint.suspicion == Suspicion::high || !is_other_output;
      if (may_be_cause && (!cause || rank(taint) < rank(*cause))) {
        cause = taint;
      }
    }
    Taint taint = cause.value_or(Taint{.origin = {operation.index, output}});
    const SiteAndBuffer ids = ids_of(*trace_, output);
    // Such as a table of addresses, which has given the same results whatever it held.
    const bool is_harmless_input =
        is_from_host(kind) && !noise_->spreads && noise_->covers(*trace_, output);
    if (noise_->workspaces.contains(ids.second) || noise_->unordered.contains(ids) ||
        is_harmless_input) {
      taint.suspicion = Suspicion::scratch;
    } else if (!taint.is_noise()) {
      taint.suspicion = noise_->covers(*trace_, output) ? Suspicion::noise : Suspicion::high;
    }
    return taint;
  }

  void note_mismatch(const Mismatch& mismatch, const Taint& taint) {
    const TraceEntry& entry = mismatch.entry;
    const bool is_noise = taint.is_noise();
    divergence_.first_mismatches.try_emplace(ids_of(*trace_, entry), mismatch);
    if (!is_noise && taint.origin.operation == mismatch.operation &&
        origin_sites_.insert(entry.site).second) {
      divergence_.origins.push_back(mismatch);
    }
    if (entry.is_on_host && (entry.buffer == 0 || counts_shared_memory_) &&
        result_origins_.emplace(taint.origin.entry.site, is_noise).second) {
      divergence_.results.push_back({mismatch, taint.origin, is_noise});
    }
  }

  const Trace* trace_;
  const std::vector<bool>* is_unmatched_;
  const Noise* noise_;
  bool counts_shared_memory_;
  std::unordered_map<std::uint32_t, Taint> taints_;  ///< By buffer.
  std::set<std::uint32_t> origin_sites_;
  std::set<std::pair<std::uint32_t, bool>> result_origins_;
  Divergence divergence_;
};

}  // namespace

SiteAndBuffer ids_of(const Trace& trace, const TraceEntry& entry) {
  return {trace.id_of(entry.site), trace.id_of(entry.allocation)};
}

bool Noise::covers(const Trace& trace, const TraceEntry& entry) const {
  const SiteAndBuffer ids = ids_of(trace, entry);
  const auto found = varying.find(ids);
  return workspaces.contains(ids.second) || unordered.contains(ids) ||
         (found != varying.end() && found->second <= entry.occurrence);
}

void Noise::add(const Noise& other) {
  workspaces.insert(other.workspaces.begin(), other.workspaces.end());
  unordered.insert(other.unordered.begin(), other.unordered.end());
  reordered_sites.insert(other.reordered_sites.begin(), other.reordered_sites.end());
  for (const auto& [key, from] : other.varying) {
    std::uint32_t& known = varying.try_emplace(key, from).first->second;
    known = std::min(known, from);
  }
  spreads = spreads || other.spreads;
}

Noise workspaces_in(const ShimLog& log, const Trace& trace) {
  Noise noise;
  for (const auto [allocation] : log.all<WorkspaceSite>()) {
    noise.workspaces.insert(trace.id_of(allocation));
  }
  return noise;
}

TraceComparison compare_traces(const Trace& one, const Trace& other, const Noise& noise,
                               bool counts_shared_memory) {
  Matching matching = match(one, other, noise.reordered_sites);
  return {Lineage(one, matching.is_unmatched_in_one, noise, counts_shared_memory).follow(),
          Lineage(other, matching.is_unmatched_in_other, noise, counts_shared_memory).follow(),
          std::move(matching.aligned_sites)};
}

std::optional<Mismatch> find_counterpart(const Trace& trace, const TraceEntry& entry,
                                         const Trace& other) {
  std::optional<Mismatch> counterpart;
  const std::uint64_t site = trace.id_of(entry.site);
  const auto likeness = [&](const TraceEntry& each) {
    return std::tuple(each.offset == entry.offset && each.parameter == entry.parameter,
                      other.id_of(each.allocation) == trace.id_of(entry.allocation),
                      each.has_changed);
  };
  other.for_each([&](const TraceOperation& operation) {
    const TraceEntry& head = operation.head();
    // Of several processes' or threads', one with the same arguments.
    if (head.occurrence == entry.occurrence && other.id_of(head.site) == site &&
        (!counterpart || head.scalars == entry.scalars)) {
      counterpart = {operation.index, *std::ranges::max_element(operation.entries, {}, likeness)};
    }
  });
  return counterpart;
}

}  // namespace cufault
