#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reference.hpp"

namespace cufault {

/// Makes a shake's runs within its limit, and collects what they show.
class ShakeState {
 public:
  ShakeState(const ShakePolicy& policy, const ShakeRunner& runner,
             const std::function<void(const RunSummary&)>& on_run)
      : policy_(&policy), runner_(&runner), on_run_(&on_run) {}

  /// A run with nothing changed, from which the reference has learnt.
  struct Repeat {
    const ShakenRun* run;
    std::vector<VaryingOrigin> origins;
  };

  /// These three throw a CommandError if the shake cannot go on. Follow the last with report().
  ShakenRun& run_reference();
  Repeat repeat(const std::vector<ValuesKey>& kept_values);
  ShakenRun run(const Perturbation& perturbation, const std::vector<ValuesKey>& kept_values = {});

  /// Says how the latest run went.
  void report(std::string outcome);

  /// For the trace of the reference or of a repeat.
  void name_sites_of(const Trace& trace);

  /// Unless there is one with the same message.
  void add(ToolFinding finding, const Perturbation& perturbation);

  /// Why finding nothing would be no pass.
  void add_doubt(std::string reason) { doubts_.push_back(std::move(reason)); }

  [[nodiscard]] std::size_t failures() const;
  [[nodiscard]] bool has_reversed(const PairIds& pair) const { return reversed_.contains(pair); }
  [[nodiscard]] bool ignores(std::uint64_t site) const {
    return policy_->ignored_sites.contains(site);
  }
  Reference& reference() { return *reference_; }
  ShakeOutcome& outcome() { return outcome_; }

  /// `cut_short` is success if all was tried.
  ShakeOutcome conclude(Conclusion cut_short) &&;

 private:
  const ShakePolicy* policy_;
  const ShakeRunner* runner_;
  const std::function<void(const RunSummary&)>* on_run_;
  std::unique_ptr<Reference> reference_;
  std::list<ShakenRun> repeats_;
  std::set<std::uint64_t> unheld_sites_;
  std::set<PairIds> reversed_;
  std::vector<std::string> doubts_;
  ShakeOutcome outcome_;
};

}  // namespace cufault
