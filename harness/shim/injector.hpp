#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include <cufault/model/rule.hpp>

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
