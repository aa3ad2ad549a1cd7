#include "reference.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/trace/checksum.hpp>
#include <cufault/trace/matching.hpp>

namespace cufault {
namespace {

/// The first entry for which `is_wanted` holds.
std::optional<Mismatch> find_entry(const Trace& trace, auto is_wanted) {
  std::optional<Mismatch> found;
  trace.for_each([&](const TraceOperation& operation) {
    for (const TraceEntry& entry : operation.entries) {
      if (!found && is_wanted(entry)) {
        found = {operation.index, entry};
      }
    }
  });
  return found;
}

/// One for each result, and if possible in the perturbed run's own trace, which shows where the
/// patterns lay. A kernel that only passes a pattern on has changed nothing there.
std::vector<Lead> best_leads(std::vector<Lead> leads, const ShakenRun& run) {
  constexpr std::size_t max_leads = 8;
  std::ranges::sort(leads, {}, [&](const Lead& each) {
    const OperationKind kind = each.trace->site(each.origin.entry.site).kind;
    return std::tuple(kind == OperationKind::download, each.origin.operation,
                      each.trace != &run.trace, each.result.value_or(each.origin).operation);
  });
  const PerturbationKind kind = run.perturbation.kind;
  const bool has_one_source = kind > PerturbationKind::fresh && kind < PerturbationKind::hold;
  const auto first_pattern = find_entry(run.trace, [&](const TraceEntry& each) {
    return has_one_source && (each.found & checksum::pattern_bit) != 0;
  });
  std::vector<Lead> best;
  std::set<std::uint64_t> results;
  for (Lead lead : leads) {
    const Trace& trace = *lead.trace;
    if (best.size() == max_leads ||
        !results.insert(trace.id_of(lead.result.value_or(lead.origin).entry.site)).second) {
      continue;
    }
    const auto own = [&](const std::optional<Mismatch>& each) {
      return each && &trace != &run.trace ? find_counterpart(trace, each->entry, run.trace) : each;
    };
    if (const auto origin = own(lead.origin)) {
      lead = {&run.trace, *origin, own(lead.result)};
      if (first_pattern && run.trace.site(origin->entry.site).kind == OperationKind::download) {
        lead.origin = *first_pattern;
      }
    }
    best.push_back(lead);
  }
  return best;
}

}  // namespace

ShakenRun::ShakenRun(ObservedRun observed, Perturbation made)
    : ObservedRun(std::move(observed)),
      perturbation(std::move(made)),
      trace(log, folder),
      values(read_values(folder)) {}

void ShakenRun::name_sites() {
  if (!std::exchange(has_names, true)) {
    symbolize(log, StopFlag());
    trace.read_sites(log);
  }
}

Reference::Reference(ShakenRun first, std::set<std::uint64_t> ignored_sites)
    : first_(std::move(first)),
      ignored_sites_(std::move(ignored_sites)),
      known_(workspaces_in(first_.log, first_.trace)),
      noise_(known_),
      values_{first_.values} {
  const Trace& trace = first_.trace;
  bool has_unseen_write = false;
  trace.for_each([&](const TraceOperation& operation) {
    const OperationKind kind = trace.site(operation.head().site).kind;
    const bool is_kernel = kind == OperationKind::launch || kind == OperationKind::graph;
    for (const TraceEntry& entry : operation.entries) {
      // A copy or a memset writes its first buffer, if only with the bytes that were there.
      if (entry.has_changed || (!is_kernel && kind != OperationKind::download && entry.is_first)) {
        written_.insert(ids_of(trace, entry));
      }
      found_[ids_of(trace, entry)] |= entry.found;
    }
    has_unseen_write = has_unseen_write || kind == OperationKind::unseen_write;
  });
  if (first_.outputs && (has_unseen_write || trace.results() > trace.downloads())) {
    outputs_.emplace(*first_.outputs);
  }
}

std::vector<VaryingOrigin> Reference::learn(const ShakenRun& again) {
  constexpr std::size_t max_values = 4;
  const Repetition repetition = compare_repeats(first_.trace, again.trace, known_, true);
  noise_.add(repetition.noise);
  if (values_.size() < max_values) {
    values_.push_back(again.values);
  }
  if (outputs_ && again.outputs) {
    outputs_->learn(*again.outputs);
  }
  return repetition.origins;
}

void Reference::excuse(const Trace& trace, const TraceEntry& entry) {
  noise_.add({.varying = {{ids_of(trace, entry), 0}}, .spreads = true});
}

std::optional<Symptom> Reference::find_symptom(const ShakenRun& run) const {
  if (const auto fault = run.log.counters<TraceCounters>().kernel_fault; fault != 0) {
    Symptom symptom{Symptom::Kind::fault,
                    concat("a kernel faulted with ", error_name(static_cast<int>(fault)))};
    if (const auto at = find_entry(run.trace, [](const auto& each) { return each.has_faulted; })) {
      symptom.leads.push_back({&run.trace, *at});
    }
    return symptom;
  }
  // Managed memory may be a workspace, or go through other states to the same end.
  std::vector<Lead> leads = find_leads(run, run.perturbation.kind == PerturbationKind::none);
  const bool has_ignored =
      std::erase_if(leads, [&](const Lead& each) { return is_ignored(each); }) > 0;
  if (!leads.empty()) {
    return Symptom{Symptom::Kind::result, "a result changed", std::move(leads)};
  }
  if (auto outlier = noise_.spreads && values_.size() > 1 && !has_ignored ? find_outlier_in(run)
                                                                          : std::nullopt) {
    return outlier;
  }
  if (!run.end.succeeded()) {
    return Symptom{Symptom::Kind::other, "the program " + run.end.text};
  }
  // The host reads managed memory unseen, so only its output can show what it found there.
  const auto difference = outputs_ && run.outputs && !has_ignored
                              ? outputs_->find_difference(*run.outputs, false)
                              : std::nullopt;
  if (!difference) {
    return std::nullopt;
  }
  Symptom symptom{Symptom::Kind::other, "the program " + *difference};
  const bool is_fill = run.perturbation.kind < PerturbationKind::hold;
  if (const auto unwritten = find_entry(run.trace, [&](const TraceEntry& each) {
        return each.is_on_host && each.has_changed && (each.found & checksum::pattern_bit) != 0 &&
               is_fill;
      })) {
    symptom.leads.push_back({&run.trace, *unwritten});
  } else {
    symptom.leads = find_leads(run, true);
  }
  const auto is_accepted = [&](const Lead& each) { return is_ignored(each); };
  const bool may_be_noise = noise_.spreads && symptom.leads.empty();
  return may_be_noise || std::ranges::any_of(symptom.leads, is_accepted) ? std::nullopt
                                                                         : std::optional(symptom);
}

bool Reference::parts_by_other_work(const ShakenRun& run) const {
  const std::vector<VaryingOrigin> origins =
      compare_repeats(first_.trace, run.trace, noise_, true).origins;
  return !origins.empty() && origins.front().cause == Variation::other_work;
}

std::set<PairIds> Reference::conflicts() const {
  const Trace& trace = first_.trace;
  std::set<PairIds> pairs;
  for (const UnorderedPair& pair : first_.log.all<UnorderedPair>()) {
    const PairIds ids(trace, pair);
    const bool has_writer = trace.site(pair.later).kind == OperationKind::free ||
                            writes(ids.earlier, ids.allocation) ||
                            writes(ids.later, ids.allocation);
    // Pinned memory has no entry in a copy, but a download is sure to write it.
    const bool is_download_and_upload =
        trace.site(pair.earlier).kind != trace.site(pair.later).kind &&
        !found_.contains({ids.earlier, ids.allocation});
    if (has_writer || is_download_and_upload) {
      pairs.insert(ids);
    }
  }
  return pairs;
}

bool Reference::lacks_stable_output() const {
  return outputs_ && first_.trace.downloads() == 0 && !outputs_->has_stable_output();
}

std::vector<Lead> Reference::find_leads(const ShakenRun& run, bool counts_shared_memory) const {
  Noise noise = noise_;
  noise.add({.reordered_sites = find_reordered_sites(first_.trace, run.trace)});
  const TraceComparison comparison =
      compare_traces(first_.trace, run.trace, noise, counts_shared_memory);
  std::vector<Lead> leads;
  for (const auto& [divergence, trace] :
       {std::pair(&comparison.other, &run.trace), std::pair(&comparison.one, &first_.trace)}) {
    for (const DifferentResult& each : divergence->results) {
      // A run that failed has left out what follows, which is no change of its own.
      const bool is_left_out = trace == &first_.trace && !run.end.succeeded() &&
                               !find_counterpart(*trace, each.result.entry, run.trace);
      // If all results repeat, one that changes is no noise, even if it came through a workspace.
      if ((!each.is_noise || !noise.spreads) && !is_left_out) {
        leads.push_back({trace, each.origin, each.result});
      }
    }
  }
  return best_leads(std::move(leads), run);
}

std::optional<Symptom> Reference::find_outlier_in(const ShakenRun& run) const {
  const auto key = find_outlier(run.values, values_, inputs_vary_);
  const auto result = find_entry(run.trace, [&](const TraceEntry& each) {
    const auto before = found_.find(ids_of(run.trace, each));
    const bool is_newly_stray =
        before != found_.end() && (each.found & ~before->second & checksum::stray_bit) != 0;
    return each.buffer == 0 && (is_newly_stray || key_of(run.trace, each) == key);
  });
  if (!result) {
    return std::nullopt;
  }
  Lead lead = find_first_new_nan(run.trace).value_or(Lead{&run.trace, *result});
  lead.result = result;
  if (is_ignored(lead)) {
    return std::nullopt;
  }
  return Symptom{Symptom::Kind::outlier, "a result changed by far more than it varies", {lead}};
}

/// Among results that vary, a checksum cannot say where a change began. A NaN can.
std::optional<Lead> Reference::find_first_new_nan(const Trace& trace) const {
  const auto first = find_entry(trace, [&](const TraceEntry& each) {
    const auto before = found_.find(ids_of(trace, each));
    return each.has_changed && before != found_.end() &&
           !known_.workspaces.contains(before->first.second) &&
           (each.found & ~before->second & checksum::f32_bits & checksum::nan_bits) != 0;
  });
  return first ? std::optional(Lead{&trace, *first}) : std::nullopt;
}

bool Reference::is_ignored(const Lead& lead) const {
  return ignored_sites_.contains(lead.trace->id_of(lead.origin.entry.site));
}

}  // namespace cufault
