#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/inject/rule.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/sweep/messages.hpp>

// What a sweep does to each call site, and how it classifies the outcome.

namespace cufault {

enum class SiteClass {
  recovered,  ///< It exited with 0, and its results are right.
  reported,   ///< It exited with another status.
  ignored,    ///< It exited with 0 and wrong results, or went on until CUDA failed for real.
  crashed,
  hung,
  not_reached,
};

constexpr auto names_of(SiteClass /*tag*/) {
  return std::to_array<std::string_view>(
      {"recovered", "reported", "ignored", "crashed", "hung", "not_reached"});
}

constexpr bool is_bad(SiteClass kind) {
  return kind == SiteClass::ignored || kind == SiteClass::crashed || kind == SiteClass::hung;
}

struct SweepPolicy {
  std::set<CallKind> calls{};
  /// These calls, and allocations, fail with an error that is not sticky, so CUDA stays usable.
  std::set<CallKind> refused{};
  std::set<SiteClass> allowed{};
  std::optional<std::string> check{};  ///< A shell command that judges a run's results.
  bool isolates_files = true;

  [[nodiscard]] bool fails(SiteClass kind) const { return is_bad(kind) && !allowed.contains(kind); }
};

/// "alloc,copy", as a flag takes them.
std::string call_names(const std::set<CallKind>& calls);

/// The listed sites to try, once each, in the order of their first calls. A kernel's launches from
/// the same source lines are one site, since a compiler may unroll their loop. Other calls on one
/// line may come from a macro, and stay apart.
std::vector<CallSite> choose_sites(const std::vector<ListedSite>& listed,
                                   const SweepPolicy& policy);

/// Fails the site's first call.
Rule rule_for(const CallSite& site, const SweepPolicy& policy);

/// The same with a real illegal address, for a kind of call whose simulated fault may hang.
std::optional<Rule> real_fault_rule_for(const CallSite& site, const SweepPolicy& policy);

/// The real error that a run met because it used the pointer of a failed allocation, or 0.
int follow_on_error(const ProgramRun& run, const Rule& rule, const ShimLog& clean);

/// `is_right` is about the results if the program succeeded, and else about the error it reported.
SiteClass classify(const ProgramRun& run, bool is_right);

struct SiteResult {
  CallSite site{};
  Rule rule{};
  SiteClass outcome = SiteClass::not_reached;
  ProgramEnd end{};
  std::string reason{};    ///< "it exited with status 0, and failed the check".
  std::string replay{};    ///< A shell command.
  std::string gpu_hang{};  ///< Why this run stopped the sweep, if it left GPU work pending.
};

/// How many copies of a program may run at once, given the GPU memory that a clean run used.
int choose_sweep_jobs(std::optional<int> requested, int cores, const ShimLog& clean);

Conclusion conclude_sweep(const std::vector<SiteResult>& results, const SweepPolicy& policy);

}  // namespace cufault
