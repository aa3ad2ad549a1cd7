#pragma once

#include <bitset>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <cufault/model/rule.hpp>

#include "call.hpp"
#include "journal.hpp"

namespace cufault::shim {

struct Kernel {
  std::string name{};  ///< Demangled; empty if the driver cannot say.
  std::bitset<most_rules> named_by{};
};

/// Looks each kernel up once, so that a rule that names one costs a launch next to nothing.
class KernelNames {
 public:
  KernelNames(const std::vector<Rule>& rules, const Journal& journal)
      : rules_(&rules), journal_(&journal) {}

  /// The kernel that a launch starts. The reference stays good.
  const Kernel& of(const Call& launch);

  /// For when kernels are unloaded, after which the driver may use their handles again.
  void forget_handles();

 private:
  const Kernel& named(const std::string& symbol);

  const std::vector<Rule>* rules_;
  const Journal* journal_;
  std::mutex mutex_;
  std::map<std::string, Kernel> by_symbol_;
  std::unordered_map<CUfunction, const Kernel*> by_handle_;
};

}  // namespace cufault::shim
