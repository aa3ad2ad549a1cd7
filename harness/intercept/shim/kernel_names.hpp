#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <cuda.h>

#include <cufault/base/scramble.hpp>
#include <cufault/intercept/rule.hpp>

#include "journal.hpp"

namespace cufault::shim {

struct Kernel {
  std::string name{};  ///< Demangled; empty if the driver cannot say.
  std::bitset<max_rules> named_by{};
};

/// Looks each kernel up once, so that a rule that names one costs a launch next to nothing.
class KernelNames {
 public:
  KernelNames(const std::vector<Rule>& rules, const Journal& journal)
      : rules_(&rules), journal_(&journal) {}

  /// A graph has the null handle. The reference stays good.
  const Kernel& of(CUfunction handle) {
    const Known* const recent = slot_of(handle).load(std::memory_order_acquire);
    return recent != nullptr && recent->first == handle ? *recent->second : look_up(handle);
  }

  /// For when kernels are unloaded, after which the driver may use their handles again.
  void forget_handles();

 private:
  using Known = std::pair<CUfunction, const Kernel*>;

  std::atomic<const Known*>& slot_of(CUfunction handle) {
    return recent_[scramble(reinterpret_cast<std::uintptr_t>(handle), 0) % recent_.size()];
  }

  const Kernel& look_up(CUfunction handle);
  const Kernel& named(const std::string& symbol);

  const std::vector<Rule>* rules_;
  const Journal* journal_;
  std::mutex mutex_;
  std::map<std::string, Kernel> by_symbol_;
  std::set<Known> ever_known_;  ///< Never erased from, since a reader holds no lock.
  /// A lock would cost a launch some percent.
  std::array<std::atomic<const Known*>, 4096> recent_{};
};

}  // namespace cufault::shim
