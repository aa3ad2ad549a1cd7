#include <algorithm>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shake/investigation.hpp>
#include <cufault/trace/checksum.hpp>
#include <cufault/trace/trace_command.hpp>
#include <cufault/trace/wording.hpp>

#include "explanations.hpp"
#include "shake_state.hpp"
#include "variation_judge.hpp"

namespace cufault {
namespace {

std::set<std::uint64_t> earlier_sites(const std::set<PairIds>& pairs) {
  std::set<std::uint64_t> sites;
  for (const PairIds& pair : pairs) {
    sites.insert(pair.earlier);
  }
  return sites;
}

/// Where the buffers of its origins are kept, sorted.
std::vector<ValuesKey> keys_of(const Symptom& symptom) {
  std::set<ValuesKey> keys;
  for (const Lead& lead : symptom.leads) {
    keys.insert(key_of(*lead.trace, lead.origin.entry));
  }
  return {keys.begin(), keys.end()};
}

class Investigation {
 public:
  Investigation(const ShakePolicy& policy, ShakeState& state)
      : policy_(&policy), state_(&state), variation_(state) {}

  /// Throws a CommandError if it cannot go on.
  void execute() {
    examine(state_->run_reference());
    if (policy_->seed) {
      replay(perturbation_for(*policy_->seed, earlier_sites(reference().conflicts())));
    } else {
      try_all();
    }
  }

 private:
  using Kind = PerturbationKind;

  Reference& reference() { return state_->reference(); }

  void examine(ShakenRun& first) {
    if (const auto fault = first.log.counters<TraceCounters>().kernel_fault; fault != 0) {
      throw CommandError(exit_code::finding, concat("With nothing changed, a kernel faulted with ",
                                                    error_name(static_cast<int>(fault)),
                                                    ". `cufault fence` says where."));
    }
    if (const auto gap = find_trace_gap(first.log, first.trace)) {
      throw CommandError(exit_code::nothing_tested, *gap);
    }
    if (policy_->nan) {
      add_non_finite(first, *policy_->nan);
    }
    if (first.trace.results() == 0) {
      state_->add_doubt("Could not judge: no result reaches the host.");
    }
  }

  void add_non_finite(ShakenRun& first, const NanSearch& search) {
    NonFiniteValues values = find_non_finite(first.trace, search);
    if (!values.findings.empty() || values.doubt) {
      first.name_sites();  // It is slow, so it waits until there is something to word.
      values = find_non_finite(first.trace, search);
    }
    for (ToolFinding& finding : values.findings) {
      finding.details["site"] = site_id_text(finding.site.id);
      finding.failed = finding.failed && !state_->ignores(finding.site.id);
      state_->add(std::move(finding), {});
    }
    if (values.doubt) {
      state_->add_doubt(*values.doubt);
    }
  }

  void replay(const Perturbation& perturbation) {
    if (perturbation.kind == Kind::hold && perturbation.held_sites.empty()) {
      throw CommandError(exit_code::nothing_tested,
                         "Nothing was delayed: the seed's operation is gone, or is now ordered. "
                         "Run without --seed.");
    }
    try_one(perturbation);
  }

  /// A run whose results are the same also shows that the program repeats itself.
  void try_all() {
    const std::size_t before = state_->failures();
    const auto has_found_none = [&] { return state_->failures() == before; };
    for (const Fill fill : {Fill::nan, Fill::large}) {
      if (has_found_none()) {
        try_one({Kind::fills, fill});
      }
    }
    const ShimLog& log = reference().run().log;
    const auto counters = log.counters<ShakeCounters>();
    if (counters.uses_ipc != 0 &&
        reference().conflicts().size() + counters.watchable_operations > 0) {
      state_->add_doubt("Could not judge: nothing can be delayed in a program that uses CUDA IPC.");
    }
    // A pattern shows a read that comes too early even where the right value is 0.
    reverse_pairs(has_found_none() ? Fill::nan : Fill::zeros);
    if (counters.watchable_operations > 0) {
      try_one({Kind::watch});
    }
    const bool has_streams = log.counters<TraceCounters>().streams > 1;
    if (has_found_none() &&
        (has_streams || counters.watchable_operations > 0 || reference().compares_output())) {
      try_one({Kind::natural});
    }
    if (counters.crowdable_launches > 0) {
      try_one({Kind::crowd});
    }
    if (reference().lacks_stable_output()) {
      state_->add_doubt(
          "Could not judge: the results are in managed or pinned memory, and the program prints "
          "and writes nothing stable that shows them.");
    }
  }

  /// If a reader's own producer were delayed with it, that would undo the write that overtook both.
  std::set<std::uint64_t> shielded_readers(const std::set<PairIds>& pairs) {
    std::set<SiteAndBuffer> overtake_a_writer;
    for (const PairIds& pair : pairs) {
      if (reference().writes(pair.earlier, pair.allocation)) {
        overtake_a_writer.emplace(pair.later, pair.allocation);
      }
    }
    std::set<std::uint64_t> readers;
    for (const PairIds& pair : pairs) {
      if (!reference().writes(pair.earlier, pair.allocation) &&
          overtake_a_writer.contains({pair.later, pair.allocation})) {
        readers.insert(pair.earlier);
      }
    }
    return readers;
  }

  /// One run reverses many pairs. Those that stood in each other's way get another.
  void reverse_pairs(Fill fill) {
    ShakeOutcome& outcome = state_->outcome();
    std::set<PairIds> left = reference().conflicts();
    std::erase_if(left, [&](const PairIds& pair) {
      return state_->ignores(pair.earlier) || state_->ignores(pair.later);
    });
    outcome.unordered_pairs = left.size();
    const std::size_t before = state_->failures();
    const auto hold = [&](const std::set<std::uint64_t>& sites) {
      try_one({Kind::hold, fill, sites});
      std::erase_if(left, [&](const PairIds& pair) { return state_->has_reversed(pair); });
    };
    if (const std::set<std::uint64_t> readers = shielded_readers(left); !readers.empty()) {
      hold(readers);
    }
    for (bool makes_progress = true;
         makes_progress && !left.empty() && state_->failures() == before;) {
      const std::set<std::uint64_t> held = earlier_sites(left);
      hold(held);
      makes_progress = earlier_sites(left) != held;
    }
    outcome.reversed_pairs = outcome.unordered_pairs - left.size();
    if (!left.empty() && state_->failures() == before) {
      reference().run().name_sites();
      const auto site = std::ranges::find(reference().run().trace.sites(), left.begin()->earlier,
                                          [](const auto& each) { return each.second.site.id; });
      state_->add_doubt(
          concat("Could not judge: ", count_of(left.size(), "pair"),
                 " of operations with no event between them could not be reversed, such as after ",
                 describe(site->second),
                 ". If a callback or another call between them orders them, add --ignore ",
                 site_id_text(left.begin()->earlier), '.'));
    }
  }

  /// A symptom counts once a run with nothing changed has not shown it, and it has come again.
  void try_one(const Perturbation& perturbation) {
    ShakenRun shaken = state_->run(perturbation);
    if (add_early_accesses(shaken)) {
      return;
    }
    const ShakenRun* control = nullptr;
    std::vector<ValuesKey> keys;
    // Each round may learn of some noise, behind which an error could hide.
    for (auto symptom = judge(shaken); symptom; symptom = reference().find_symptom(shaken)) {
      if (control == nullptr || !std::ranges::includes(keys, keys_of(*symptom))) {
        keys = keys_of(*symptom);
        const ShakeState::Repeat repeat = state_->repeat(keys);
        control = repeat.run;
        variation_.judge(repeat);
      } else if (!confirm(shaken, *symptom, *control)) {
        return;
      }
    }
  }

  std::optional<Symptom> judge(const ShakenRun& shaken) {
    std::optional<Symptom> symptom = reference().find_symptom(shaken);
    state_->report(symptom ? symptom->text : "same");
    return symptom;
  }

  bool add_early_accesses(ShakenRun& shaken) {
    const auto is_finding = [&](const EarlyAccess& each) {
      return each.is_proved && !state_->ignores(shaken.trace.id_of(each.operation));
    };
    if (std::ranges::none_of(shaken.log.all<EarlyAccess>(), is_finding)) {
      return false;
    }
    state_->report("the host came too early");
    shaken.name_sites();
    for (const EarlyAccess& access : shaken.log.all<EarlyAccess>()) {
      if (is_finding(access)) {
        state_->add(explain(shaken, access), shaken.perturbation);
      }
    }
    return true;
  }

  /// The perturbations that would each show one cause alone, and last the run's own.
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

  /// Returns whether it was noise, so that the run should be judged again.
  bool confirm(ShakenRun& shaken, const Symptom& symptom, const ShakenRun& control) {
    reference().run().name_sites();
    for (const Perturbation& perturbation : narrow(shaken, symptom)) {
      ShakenRun again = state_->run(perturbation, keys_of(symptom));
      if (const std::optional<Symptom> confirmed = judge(again)) {
        again.name_sites();
        if (excuse_rounding(again, *confirmed, control) || varies_by_itself(again, *confirmed)) {
          return true;
        }
        add_confirmed(again, *confirmed);
        return false;
      }
    }
    shaken.name_sites();
    add_unconfirmed(shaken, symptom);
    return false;
  }

  bool excuse_rounding(const ShakenRun& again, const Symptom& symptom, const ShakenRun& control) {
    // Values that are only a step old may be close to the right ones, and are still wrong.
    const std::vector<UnorderedPair> pairs = suspect_pairs(again, symptom, reference());
    const auto has_reader = [&](const PairIds& pair) {
      return !reference().writes(pair.earlier, pair.allocation) ||
             !reference().writes(pair.later, pair.allocation);
    };
    if (symptom.kind != Symptom::Kind::result) {
      return false;
    }
    bool has_excused = false;
    for (const Lead& lead : symptom.leads) {
      const TraceEntry& origin = lead.origin.entry;
      const ValuesKey key = key_of(*lead.trace, origin);
      const auto is_its_race = [&](const UnorderedPair& pair) {
        const PairIds ids(again.trace, pair);
        return (ids.earlier == key.site || ids.later == key.site) && has_reader(ids);
      };
      const Deviation deviation = deviation_between(
          control.values, again.values, key, declared_type(lead.trace->site(origin.site), origin));
      if (is_harmless(deviation) && std::ranges::none_of(pairs, is_its_race)) {
        reference().excuse(*lead.trace, origin);
        state_->add(harmless_noise(*lead.trace, origin, deviation), again.perturbation);
        has_excused = true;
      }
    }
    return has_excused;
  }

  /// A race may have few outcomes, so that one control can match the reference by chance. A fill
  /// that has left no mark of its own in the buffer is therefore blamed only after more controls.
  bool varies_by_itself(const ShakenRun& again, const Symptom& symptom) {
    const auto has_mark = [&](const Lead& lead) {
      const auto before = find_counterpart(*lead.trace, lead.origin.entry, reference().run().trace);
      return !before || before->entry.found != lead.origin.entry.found ||
             (lead.origin.entry.found & checksum::pattern_bit) != 0;
    };
    if (again.perturbation.kind >= Kind::hold || symptom.kind != Symptom::Kind::result ||
        std::ranges::any_of(symptom.leads, has_mark)) {
      return false;
    }
    constexpr int more_controls = 2;
    for (int control = 0; control < more_controls; ++control) {
      variation_.judge(state_->repeat(keys_of(symptom)));
      if (!reference().find_symptom(again)) {
        return true;
      }
    }
    return false;
  }

  void add_confirmed(const ShakenRun& again, const Symptom& symptom) {
    const Kind kind = again.perturbation.kind;
    // The host may read what a kernel only reads, but a system call fails on a watched page.
    const auto may_be_early = [&](const EarlyAccess& access) {
      const OperationKind held = again.trace.site(access.operation).kind;
      return symptom.kind != Symptom::Kind::other || held == OperationKind::upload ||
             held == OperationKind::download ||
             reference().writes(again.trace.id_of(access.operation),
                                again.trace.id_of(access.allocation));
    };
    // With no pair reversed and no such access, the delay itself has disturbed the program.
    if ((kind == Kind::hold || kind == Kind::watch) && again.log.all<Overtaking>().empty() &&
        std::ranges::none_of(again.log.all<EarlyAccess>(), may_be_early)) {
      state_->add_doubt(concat("Could not judge: with ", again.perturbation.describe(), ", ",
                               symptom.text, ", and no operation had overtaken another."));
      return;
    }
    if (symptom.kind == Symptom::Kind::result && again.end.succeeded() &&
        reference().parts_by_other_work(again)) {
      state_->add_doubt(concat("Could not judge: with ", again.perturbation.describe(),
                               ", the program did other work. ",
                               fix_for({}, Variation::other_work)));
      return;
    }
    for (ToolFinding& finding : explain(again, symptom, reference())) {
      state_->add(std::move(finding), again.perturbation);
    }
  }

  /// It came only once, as a race between free streams may.
  void add_unconfirmed(const ShakenRun& shaken, const Symptom& symptom) {
    const Lead* const lead = symptom.kind == Symptom::Kind::result ? symptom.leads.data() : nullptr;
    const Deviation deviation = lead != nullptr && lead->result
                                    ? deviation_between(reference().run().values, shaken.values,
                                                        key_of(*lead->trace, lead->result->entry))
                                    : Deviation::none;
    if (lead != nullptr && is_harmless(deviation)) {
      state_->add(harmless_noise(*lead->trace, lead->origin.entry, deviation), shaken.perturbation);
    } else if (deviation == Deviation::gross && shaken.perturbation.kind == Kind::natural) {
      add_confirmed(shaken, symptom);
    } else {
      state_->add_doubt(
          concat("Could not judge: with ", shaken.perturbation.describe(), ", ", symptom.text,
                 lead != nullptr
                     ? concat(" from ", describe_operation(*lead->trace, lead->origin.entry), " on")
                     : "",
                 ", but not when that was tried again."));
    }
  }

  const ShakePolicy* policy_;
  ShakeState* state_;
  VariationJudge variation_;
};

}  // namespace

ShakeOutcome investigate(const ShakePolicy& policy, const ShakeRunner& runner,
                         const std::function<void(const RunSummary&)>& on_run) {
  ShakeState state(policy, runner, on_run);
  try {
    Investigation(policy, state).execute();
  } catch (const CommandError& error) {
    return std::move(state).conclude({error.exit_code(), error.what()});
  }
  return std::move(state).conclude({});
}

}  // namespace cufault
