#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <cufault/base/scramble.hpp>
#include <cufault/shim/event.hpp>

namespace cufault::shim {

struct Kernel {
  static constexpr std::size_t max_filters = 128;

  std::bitset<max_filters> passes{};  ///< By the index that KernelTable::add_filter() gave.
  std::string symbol{};               ///< This and `name` are empty if the driver cannot say.
  std::string name{};                 ///< Demangled.
};

struct Parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  bool operator==(const Parameter&) const = default;
};

/// The launch's arguments as the kernel gets them, in whichever way the program passed them.
std::vector<std::byte> pack_arguments(const Launch& launch, std::span<const Parameter> parameters);

/// Kernels' names and parameters. The driver is asked once for each.
class KernelTable {
 public:
  /// `filter` is called once for each named kernel, so that picking kernels by name costs a launch
  /// next to nothing. Only a tool's constructor may add a filter.
  std::size_t add_filter(std::function<bool(const Kernel&)> filter);

  /// A graph has the null handle. The reference stays valid.
  const Kernel& of(CUfunction handle) {
    const CacheEntry* const recent = slot_of(handle).load(std::memory_order_acquire);
    return recent != nullptr && recent->first == handle ? *recent->second : look_up(handle);
  }

  /// Also empty if the driver is older than CUDA 12.4.
  std::vector<Parameter> parameters_of(CUfunction handle);

  /// For when kernels are unloaded, after which the driver may use their handles again.
  void forget_handles();

 private:
  using CacheEntry = std::pair<CUfunction, const Kernel*>;

  std::atomic<const CacheEntry*>& slot_of(CUfunction handle) {
    return recent_[scramble(reinterpret_cast<std::uintptr_t>(handle), 0) % recent_.size()];
  }

  const Kernel& look_up(CUfunction handle);
  const Kernel& named(const std::string& symbol);

  std::vector<std::function<bool(const Kernel&)>> filters_;
  std::mutex mutex_;
  std::map<std::string, Kernel> by_symbol_;
  /// By handle, since two modules may each have their own kernel of one name.
  std::unordered_map<CUfunction, std::vector<Parameter>> parameters_;
  std::set<CacheEntry> ever_known_;  ///< Never erased from, since a reader holds no lock.
  /// A lock-free cache: a lock would slow a launch by a few percent.
  std::array<std::atomic<const CacheEntry*>, 4096> recent_{};
};

}  // namespace cufault::shim
