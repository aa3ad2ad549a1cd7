#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/inject/rule.hpp>
#include <cufault/launcher/program_run.hpp>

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
  /// These are refused, so that CUDA stays usable. Of the rest, only allocations are.
  std::set<CallKind> refused{};
  std::set<SiteClass> allowed{};
  std::optional<std::string> check{};  ///< A shell command that judges a run's results.
  bool isolates_files = true;

  [[nodiscard]] bool fails(SiteClass kind) const { return is_bad(kind) && !allowed.contains(kind); }
};

/// The sites to try, in the order of their first calls. A kernel's launches from the same source
/// lines are one, since a compiler may unroll their loop. Other calls on one line may be a macro's.
std::vector<CallSite> choose_sites(const std::vector<CallSite>& seen, const SweepPolicy& policy);

/// Fails the site's first call.
Rule rule_for(const CallSite& site, const SweepPolicy& policy);

/// The real error that a run met because it used the pointer of a failed allocation, or 0.
int follow_on_error(const ProgramRun& run, const Rule& rule, const ShimLog& clean);

/// `is_right` is about the results if the program succeeded, and else about the error it reported.
SiteClass classify(const ProgramRun& run, bool is_right);

struct SiteResult {
  CallSite site{};
  Rule rule{};
  SiteClass outcome = SiteClass::not_reached;
  ProgramEnd end{};
  std::string reason{};  ///< "it exited with status 0, and failed the check".
  std::string replay{};  ///< A shell command.
};

std::size_t count_in_class(const std::vector<SiteResult>& results, SiteClass kind);

/// How many copies of a program may run at once, given what one of them took of the GPU.
int choose_sweep_jobs(std::optional<int> requested, int cores, const ShimLog& clean);

Conclusion conclude_sweep(const std::vector<SiteResult>& results, const SweepPolicy& policy);

}  // namespace cufault
