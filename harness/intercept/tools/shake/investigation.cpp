#include <algorithm>
#include <chrono>
#include <iterator>
#include <list>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shake/investigation.hpp>
#include <cufault/trace/trace_command.hpp>
#include <cufault/trace/wording.hpp>

#include "explanations.hpp"
#include "reference.hpp"

namespace cufault {
namespace {

using Kind = PerturbationKind;

class Investigation {
 public:
  Investigation(const ShakePolicy& policy, const ShakeRunner& runner,
                const std::function<void(const RunSummary&)>& on_run)
      : policy_(&policy), runner_(&runner), on_run_(&on_run) {}

  ShakeOutcome execute() && {
    try {
      start();
      judge_variation(learn_from(run({})));
      if (policy_->seed) {
        try_one(perturbation_for(*policy_->seed, earlier_sites(reference().conflicts())));
      } else {
        try_all();
      }
    } catch (const CommandError& error) {
      outcome_.conclusion = {error.exit_code(), error.what()};
    }
    Conclusion& conclusion = outcome_.conclusion;
    if (conclusion.exit_code == exit_code::ok && !doubts_.empty()) {
      conclusion = {exit_code::nothing_tested, doubts_.front()};
    }
    if (failures() > 0 &&
        exit_code::worse(conclusion.exit_code, exit_code::finding) == exit_code::finding) {
      if (!conclusion.reason.empty()) {
        outcome_.notes.push_back(conclusion.reason);
      }
      conclusion = {exit_code::finding, ""};
    }
    return std::move(outcome_);
  }

 private:
  Reference& reference() { return *reference_; }

  void start() {
    reference_ = std::make_unique<Reference>(run({}), policy_->ignored_sites);
    ShakenRun& first = reference().run();
    outcome_.operations = first.trace.operations();
    outcome_.results = first.trace.results();
    report(concat(count_of(outcome_.operations, "operation"), ", ",
                  count_of(outcome_.results, "result")));
    if (const auto fault = first.log.counters<TraceCounters>().kernel_fault; fault != 0) {
      throw CommandError(exit_code::finding, concat("With nothing changed, a kernel faulted with ",
                                                    error_name(static_cast<int>(fault)),
                                                    ". `cufault fence` says where."));
    }
    if (const auto gap = find_trace_gap(first.log, first.trace)) {
      throw CommandError(exit_code::nothing_tested, *gap);
    }
    if (policy_->nan && !find_non_finite(first.trace, *policy_->nan).empty()) {
      first.name_sites();
      for (ToolFinding& finding : find_non_finite(first.trace, *policy_->nan)) {
        finding.details["site"] = site_id_text(finding.site.id);
        finding.failed = finding.failed && !policy_->ignored_sites.contains(finding.site.id);
        add(std::move(finding), {});
      }
    }
    if (outcome_.results == 0 && first.log.counters<ShakeCounters>().watchable_operations == 0) {
      doubts_.emplace_back("Could not judge: no result reaches the host.");
    }
  }

  void try_all() {
    const std::size_t before = failures();
    for (const Fill fill : {Fill::nan, Fill::large}) {
      if (failures() == before) {
        try_one({Kind::fills, fill});
      }
    }
    // Poison shows a read that comes too early even where the right value is 0.
    reverse_pairs(failures() == before ? Fill::nan : Fill::zeros);
    const auto counters = reference().run().log.counters<ShakeCounters>();
    if (counters.watchable_operations > 0) {
      try_one({Kind::watch});
    }
    const auto has_streams = reference().run().log.counters<TraceCounters>().last_lane > 1;
    if (failures() == before && (has_streams || counters.watchable_operations > 0)) {
      try_one({Kind::natural});
    }
    if (counters.crowdable_launches > 0) {
      try_one({Kind::crowd});
    }
    if (counters.uses_ipc != 0 && outcome_.unordered_pairs + counters.watchable_operations > 0) {
      doubts_.emplace_back(
          "Could not judge: nothing can be delayed in a program that uses CUDA IPC.");
    }
    if (reference().lacks_stable_output()) {
      doubts_.emplace_back(
          "Could not judge: the results are in managed or pinned memory, and the program prints "
          "and "
          "writes nothing stable that shows them.");
    }
  }

  static std::set<std::uint64_t> earlier_sites(const std::set<PairIds>& pairs) {
    std::set<std::uint64_t> sites;
    for (const PairIds& pair : pairs) {
      sites.insert(pair.earlier);
    }
    return sites;
  }

  /// One run reverses many pairs. Those that stood in each other's way get another.
  void reverse_pairs(Fill fill) {
    std::set<PairIds> left = reference().conflicts();
    outcome_.unordered_pairs = left.size();
    const std::size_t before = failures();
    for (bool makes_progress = true; makes_progress && !left.empty() && failures() == before;) {
      const std::set<std::uint64_t> held = earlier_sites(left);
      try_one({Kind::hold, fill, held});
      std::erase_if(left, [&](const PairIds& pair) { return reversed_.contains(pair); });
      makes_progress = earlier_sites(left) != held;
    }
    outcome_.reversed_pairs = outcome_.unordered_pairs - left.size();
    if (!left.empty() && failures() == before) {
      reference().run().name_sites();
      const auto& sites = reference().run().trace.sites();
      const auto site = std::ranges::find(sites, left.begin()->earlier,
                                          [](const auto& each) { return each.second.site.id; });
      outcome_.notes.push_back(concat(count_of(left.size(), "pair"),
                                      " of operations with no event between them could not be "
                                      "reversed, such as after ",
                                      describe(site->second),
                                      ". A callback, a collective or another "
                                      "call comes between them, which may be what orders them"));
    }
  }

  void try_one(const Perturbation& perturbation) {
    ShakenRun shaken = run(perturbation);
    if (add_early_accesses(shaken)) {
      return;
    }
    // Each round may excuse a kernel's rounding, behind which an error could hide.
    for (auto symptom = judge(shaken); symptom && confirm(shaken, *symptom);) {
      symptom = reference().find_symptom(shaken);
    }
  }

  bool add_early_accesses(ShakenRun& shaken) {
    const auto is_finding = [&](const EarlyAccess& each) {
      return each.is_proved && !policy_->ignored_sites.contains(shaken.trace.id_of(each.operation));
    };
    if (std::ranges::none_of(shaken.log.all<EarlyAccess>(), is_finding)) {
      return false;
    }
    report("the host came too early");
    shaken.name_sites();
    for (const EarlyAccess& access : shaken.log.all<EarlyAccess>()) {
      if (is_finding(access)) {
        add(explain(shaken, access), shaken.perturbation);
      }
    }
    return true;
  }

  /// The perturbations that would each show one cause alone.
  std::vector<Perturbation> narrow(const ShakenRun& shaken, const Symptom& symptom) {
    const Perturbation& wide = shaken.perturbation;
    std::vector<Perturbation> narrower;
    if (wide.kind == Kind::fills) {
      for (const Kind kind : {Kind::fresh, Kind::shared, Kind::redzones, Kind::freed}) {
        narrower.push_back({kind, wide.fill});
      }
    }
    constexpr std::size_t max_suspects = 3;
    std::set<std::uint64_t> tried;
    for (const UnorderedPair& pair : suspect_pairs(shaken, symptom, reference())) {
      const std::uint64_t site = shaken.trace.id_of(pair.earlier);
      if (wide.held_sites.size() > 1 && tried.size() < max_suspects && tried.insert(site).second) {
        narrower.push_back({Kind::hold, wide.fill, {site}});
      }
    }
    narrower.push_back(wide);
    return narrower;
  }

  /// A symptom counts once it has come again, and one more run with nothing changed has not shown
  /// it. Returns whether it was noise, and the run should be judged again.
  bool confirm(ShakenRun& shaken, const Symptom& symptom) {
    std::vector<ValuesKey> keys;
    for (const Lead& lead : symptom.leads) {
      keys.push_back(key_of(*lead.trace, lead.origin.entry));
    }
    for (const Perturbation& perturbation : narrow(shaken, symptom)) {
      ShakenRun again = run(perturbation, keys);
      if (!judge(again)) {
        continue;
      }
      const ShakenRun& control = learn_from(run({}, keys));
      judge_variation(control);
      const std::optional<Symptom> confirmed = reference().find_symptom(again);
      if (!confirmed) {
        return false;
      }
      reference().run().name_sites();
      again.name_sites();
      if (excuse_rounding(again, *confirmed, control)) {
        return true;
      }
      add_confirmed(again, *confirmed);
      return false;
    }
    add_unconfirmed(shaken, symptom);
    return false;
  }

  bool excuse_rounding(const ShakenRun& again, const Symptom& symptom, const ShakenRun& control) {
    // Values that are only a step old may be close to the right ones, and are still wrong.
    const std::vector<UnorderedPair> pairs = suspect_pairs(again, symptom, reference());
    if (!pairs.empty()) {
      const PairIds ids(again.trace, pairs.front());
      if (!reference().writes(ids.earlier, ids.allocation) ||
          !reference().writes(ids.later, ids.allocation)) {
        return false;
      }
    }
    bool has_excused = false;
    for (const Lead& lead :
         symptom.kind == Symptom::Kind::result ? symptom.leads : std::vector<Lead>()) {
      const TraceEntry& origin = lead.origin.entry;
      const auto deviation =
          deviation_between(control.values, again.values, key_of(*lead.trace, origin),
                            declared_type(lead.trace->site(origin.site), origin));
      if (deviation == Deviation::rounding || deviation == Deviation::permutation) {
        reference().excuse(*lead.trace, origin);
        add(harmless_noise(*lead.trace, origin, *deviation), again.perturbation);
        has_excused = true;
      }
    }
    return has_excused;
  }

  void add_confirmed(const ShakenRun& again, const Symptom& symptom) {
    const Kind kind = again.perturbation.kind;
    // With no pair reversed and no access, the delay itself has disturbed the program.
    if ((kind == Kind::hold || kind == Kind::watch) && again.log.all<Overtaking>().empty() &&
        again.log.all<EarlyAccess>().empty()) {
      doubts_.push_back(concat("Could not judge: with ", again.perturbation.describe(), ", ",
                               symptom.text, ", and no operation had overtaken another."));
      return;
    }
    for (ToolFinding& finding : explain(again, symptom, reference())) {
      add(std::move(finding), again.perturbation);
    }
  }

  /// It came once. A result that did so has still changed.
  void add_unconfirmed(ShakenRun& shaken, const Symptom& symptom) {
    if (symptom.kind == Symptom::Kind::outlier) {
      return;
    }
    reference().run().name_sites();
    shaken.name_sites();
    const Lead* const lead = symptom.kind == Symptom::Kind::result ? symptom.leads.data() : nullptr;
    const Deviation deviation = lead != nullptr && lead->result
                                    ? deviation_between(reference().run().values, shaken.values,
                                                        key_of(*lead->trace, lead->result->entry))
                                          .value_or(Deviation::none)
                                    : Deviation::none;
    if (deviation == Deviation::rounding || deviation == Deviation::permutation) {
      add(harmless_noise(*lead->trace, lead->origin.entry, deviation), shaken.perturbation);
    } else if (deviation == Deviation::gross && shaken.perturbation.kind == Kind::natural) {
      add_confirmed(shaken, symptom);
    } else {
      doubts_.push_back(concat(
          "Could not judge: with ", shaken.perturbation.describe(), ", ", symptom.text,
          lead != nullptr ? " from " + describe_operation(*lead->trace, lead->origin.entry) + " on"
                          : "",
          ", but not when that was tried again."));
    }
  }

  const ShakenRun& learn_from(ShakenRun again) {
    if (!again.end.succeeded()) {
      report(again.end.text);
      throw CommandError(
          exit_code::nothing_tested,
          concat("Could not judge: another run with nothing changed ", again.end.text, "."));
    }
    ShakenRun& kept = repeats_.emplace_back(std::move(again));
    latest_origins_ = reference().learn(kept);
    report(latest_origins_.empty() ? "same" : "results vary");
    return kept;
  }

  /// Tells rounding from an error at each new origin of results that vary, by its own buffer.
  void judge_variation(const ShakenRun& again) {
    std::vector<VaryingOrigin> origins;
    std::vector<ValuesKey> keys;
    for (const VaryingOrigin& origin : std::exchange(latest_origins_, {})) {
      const ValuesKey key = key_of(*origin.trace, origin.mismatch.entry);
      if (policy_->ignored_sites.contains(key.site) || !judged_sites_.insert(key.site).second) {
        continue;
      }
      name_sites_of(*origin.trace);
      if (origin.cause == Variation::kernel) {
        origins.push_back(origin);
        keys.push_back(key);
      } else {
        reference().note_varying_inputs();
        add_not_repeatable(origin, false);
      }
    }
    // Two of the runs must differ there.
    constexpr int max_runs = 3;
    const ShakenRun* const first = origins.empty() ? nullptr : &learn_from(run({}, keys));
    for (int runs = 1; runs < max_runs && !origins.empty(); ++runs) {
      const ShakenRun& other = learn_from(run({}, keys));
      std::erase_if(origins, [&](const VaryingOrigin& origin) {
        const TraceEntry& entry = origin.mismatch.entry;
        const Deviation deviation =
            deviation_between(first->values, other.values, key_of(*origin.trace, entry),
                              declared_type(origin.trace->site(entry.site), entry))
                .value_or(Deviation::none);
        if (deviation != Deviation::none || runs + 1 == max_runs) {
          judge_origin(origin, deviation, again);
        }
        return deviation != Deviation::none;
      });
    }
  }

  void judge_origin(const VaryingOrigin& origin, Deviation deviation, const ShakenRun& again) {
    const TraceSite& site = origin.trace->site(origin.mismatch.entry.site);
    // A library's buffer may be a workspace, and a graph has many kernels. Then the results decide.
    const bool is_own_kernel = site.kind == OperationKind::launch && !site.is_library;
    if (deviation == Deviation::none || (deviation == Deviation::gross && !is_own_kernel)) {
      const Values& values = reference().run().values;
      const auto result =
          origin.result
              ? deviation_between(values, again.values, key_of(*origin.trace, origin.result->entry))
              : std::nullopt;
      deviation = result > Deviation::none ? *result : Deviation::none;
    }
    if (deviation == Deviation::rounding || deviation == Deviation::permutation) {
      add(harmless_noise(*origin.trace, origin.mismatch.entry, deviation), {});
    } else {
      add_not_repeatable(origin,
                         deviation == Deviation::gross && site.kind == OperationKind::launch);
    }
  }

  void add_not_repeatable(const VaryingOrigin& origin, bool is_error) {
    ToolFinding finding = not_repeatable(origin);
    finding.details["site"] = site_id_text(finding.site.id);
    if (is_error) {
      finding.details["proof"] =
          "with nothing changed, it differs between runs by more than rounding";
    } else {
      doubts_.push_back("Could not judge the results that vary. " + finding.details["fix"]);
    }
    finding.failed = is_error;
    add(std::move(finding), {});
  }

  void name_sites_of(const Trace& trace) {
    const auto repeat =
        std::ranges::find(repeats_, &trace, [](const ShakenRun& each) { return &each.trace; });
    (repeat != repeats_.end() ? *repeat : reference().run()).name_sites();
  }

  ShakenRun run(const Perturbation& perturbation, const std::vector<ValuesKey>& kept_values = {}) {
    while (true) {
      if (std::ssize(outcome_.runs) >= policy_->max_runs) {
        throw CommandError(exit_code::nothing_tested,
                           concat("Not all was tried within ",
                                  count_of(outcome_.runs.size(), "run"), ": raise --max-runs."));
      }
      ShakeSettings settings = perturbation.settings();
      settings.unheld_sites = {unheld_sites_.begin(), unheld_sites_.end()};
      for (const auto [site, occurrence, offset] : kept_values) {
        settings.kept_values.insert(settings.kept_values.end(), {site, occurrence, offset});
      }
      ShimPlan plan;
      plan.add(settings);
      add_stream_ordered_pools(plan);
      const auto start = std::chrono::steady_clock::now();
      ShakenRun shaken((*runner_)(plan, perturbation), perturbation);
      outcome_.runs.push_back(
          {perturbation, "", Seconds(std::chrono::steady_clock::now() - start).count()});
      bool is_broken = false;
      for (const auto [number, was_held] : shaken.log.all<UnholdableSite>()) {
        unheld_sites_.insert(shaken.trace.id_of(number));
        is_broken = is_broken || was_held;
      }
      if (!is_broken) {
        for (const Overtaking& pair : shaken.log.all<Overtaking>()) {
          reversed_.emplace(shaken.trace, pair);
        }
        return shaken;
      }
      report("an operation could not be delayed");
    }
  }

  std::optional<Symptom> judge(const ShakenRun& shaken) {
    std::optional<Symptom> symptom = reference().find_symptom(shaken);
    report(symptom ? symptom->text : "same");
    return symptom;
  }

  void report(std::string outcome) {
    outcome_.runs.back().outcome = std::move(outcome);
    if (*on_run_) {
      (*on_run_)(outcome_.runs.back());
    }
  }

  void add(ToolFinding finding, const Perturbation& perturbation) {
    const auto is_same = [&](const ShakeFinding& each) {
      return each.finding.message == finding.message;
    };
    if (std::ranges::none_of(outcome_.findings, is_same)) {
      outcome_.findings.push_back({std::move(finding), perturbation.seed()});
    }
  }

  [[nodiscard]] std::size_t failures() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        outcome_.findings, [](const ShakeFinding& each) { return each.finding.failed; }));
  }

  const ShakePolicy* policy_;
  const ShakeRunner* runner_;
  const std::function<void(const RunSummary&)>* on_run_;
  std::unique_ptr<Reference> reference_;
  std::list<ShakenRun> repeats_;
  std::vector<VaryingOrigin> latest_origins_;
  std::set<std::uint64_t> judged_sites_;
  std::set<std::uint64_t> unheld_sites_;
  std::set<PairIds> reversed_;
  std::vector<std::string> doubts_;
  ShakeOutcome outcome_;
};

}  // namespace

ShakeOutcome investigate(const ShakePolicy& policy, const ShakeRunner& runner,
                         const std::function<void(const RunSummary&)>& on_run) {
  return Investigation(policy, runner, on_run).execute();
}

}  // namespace cufault
