#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include <cufault/intercept/rule.hpp>

#include "call.hpp"
#include "harm.hpp"
#include "journal.hpp"
#include "kernel_names.hpp"
#include "site_list.hpp"

namespace cufault::shim {

/// Applies the rules to each call.
class Injector {
 public:
  Injector(const std::vector<Rule>& rules, KernelNames& kernels, SiteList& sites,
           const Journal& journal);

  CUresult apply(const Call& call, const Run& run);

  static constexpr std::size_t all_settled = max_rules + 1;

  /// Counts a launch for each rule up to the first that may fire on it. Returns how many that was,
  /// or `all_settled` if the launch needs nothing more.
  std::size_t settle_launch(CUfunction kernel) {
    if (lasting_error() != CUDA_SUCCESS) {
      return 0;
    }
    std::size_t settled = 0;
    for (const std::size_t index : indices_for(CallKind::launch)) {
      if (!lets_pass(index, kernel)) [[unlikely]] {
        return settled;
      }
      ++settled;
    }
    return all_settled;
  }

  /// The sticky error that a rule has given this process, or success.
  [[nodiscard]] CUresult lasting_error() const {
    return lasting_error_.load(std::memory_order_relaxed);
  }

  void forget(CUcontext ended) { harm_.forget(ended); }

 private:
  /// A rule that is due.
  struct Pick {
    const Rule* rule;
    std::size_t index;
    std::uint64_t ordinal;
  };

  [[nodiscard]] std::span<const std::size_t> indices_for(CallKind kind) const {
    return indices_by_kind_[static_cast<std::size_t>(kind)];
  }

  bool lets_pass(std::size_t index, CUfunction kernel) {
    const Rule& rule = (*rules_)[index];
    if (!rule.kernel.empty() && !kernels_->of(kernel).named_by[index]) {
      return true;
    }
    const auto matched = shared(journal_->counters().rules[index].matched);
    std::uint64_t before = matched.load(std::memory_order_relaxed);
    // If another thread comes between, the launch is left uncounted and takes the long way.
    return !rule.site && (before + 1 < rule.first || !is_due(rule, before + 1)) &&
           matched.compare_exchange_strong(before, before + 1, std::memory_order_relaxed);
  }

  [[nodiscard]] bool matches(std::size_t index, const Call& call) const;
  CUresult carry_out(const std::vector<Pick>& picks, const Call& call, const Run& run);
  CUresult act_before(const Pick& pick, const Call& call);
  CUresult act_after(const Pick& pick, const Call& call);
  CUresult cause_fault(const Pick& pick, const Call& call);
  void log(const Pick& pick, const Call& call,
           std::optional<std::uint64_t> damaged_byte = {}) const;

  const std::vector<Rule>* rules_;
  std::array<std::vector<std::size_t>, names_of(CallKind{}).size()> indices_by_kind_;
  KernelNames* kernels_;
  SiteList* sites_;
  const Journal* journal_;
  Harm harm_;
  std::atomic<CUresult> lasting_error_{CUDA_SUCCESS};
};

}  // namespace cufault::shim
