#include "shake_state.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/trace/trace_command.hpp>

namespace cufault {

ShakenRun& ShakeState::run_reference() {
  reference_ = std::make_unique<Reference>(run({}), policy_->ignored_sites);
  ShakenRun& first = reference_->run();
  outcome_.operations = first.trace.operations();
  outcome_.results = first.trace.results();
  report(concat(count_of(outcome_.operations, "operation"), ", ",
                count_of(outcome_.results, "result")));
  return first;
}

ShakeState::Repeat ShakeState::repeat(const std::vector<ValuesKey>& kept_values) {
  const ShakenRun& again = repeats_.emplace_back(run({}, kept_values));
  if (!again.end.succeeded()) {
    report("the program " + again.end.text);
    throw CommandError(
        exit_code::nothing_tested,
        concat("Could not judge: another run with nothing changed ", again.end.text, "."));
  }
  std::vector<VaryingOrigin> origins = reference_->learn(again);
  report(origins.empty() ? "same" : "results vary");
  return {&again, std::move(origins)};
}

ShakenRun ShakeState::run(const Perturbation& perturbation,
                          const std::vector<ValuesKey>& kept_values) {
  while (std::ssize(outcome_.runs) < policy_->max_runs) {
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
    bool is_out_of_order = false;
    for (const auto [number, was_held] : shaken.log.all<UnholdableSite>()) {
      unheld_sites_.insert(shaken.trace.id_of(number));
      is_out_of_order = is_out_of_order || was_held;
    }
    if (!is_out_of_order) {
      for (const Overtaking& pair : shaken.log.all<Overtaking>()) {
        reversed_.emplace(shaken.trace, pair);
      }
      return shaken;
    }
    report("an operation could not be delayed");
  }
  throw CommandError(exit_code::nothing_tested,
                     concat("Not all was tried within ", count_of(outcome_.runs.size(), "run"),
                            ": raise --max-runs."));
}

void ShakeState::report(std::string outcome) {
  outcome_.runs.back().outcome = std::move(outcome);
  if (*on_run_) {
    (*on_run_)(outcome_.runs.back());
  }
}

void ShakeState::name_sites_of(const Trace& trace) {
  const auto repeat =
      std::ranges::find(repeats_, &trace, [](const ShakenRun& each) { return &each.trace; });
  (repeat != repeats_.end() ? *repeat : reference_->run()).name_sites();
}

void ShakeState::add(ToolFinding finding, const Perturbation& perturbation) {
  const auto is_same = [&](const ShakeFinding& each) {
    return each.finding.message == finding.message;
  };
  if (finding.failed && finding.kind == "not_repeatable") {
    // That its result changed under a fill no longer proves anything.
    std::erase_if(outcome_.findings, [&](const ShakeFinding& each) {
      return each.finding.kind == "uninitialised_read" && each.finding.site.id == finding.site.id;
    });
  }
  if (std::ranges::none_of(outcome_.findings, is_same)) {
    outcome_.findings.push_back({std::move(finding), perturbation.seed()});
  }
}

std::size_t ShakeState::failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      outcome_.findings, [](const ShakeFinding& each) { return each.finding.failed; }));
}

ShakeOutcome ShakeState::conclude(Conclusion cut_short) && {
  Conclusion& conclusion = outcome_.conclusion = std::move(cut_short);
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

}  // namespace cufault
