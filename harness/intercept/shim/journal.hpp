#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include <cufault/intercept/shim_log.hpp>

namespace cufault::shim {

/// The way back to cufault: the log and the counters that all of a run's processes share.
class Journal {
 public:
  /// Throws std::system_error.
  explicit Journal(const std::filesystem::path& folder);

  /// `line` is from log_entry.
  void add(const std::string& line) const;

  /// Says that the shim could not do what it was asked to.
  void trouble(const std::string& what, int error) const;

  /// Change them only through shared().
  [[nodiscard]] ShimCounters& counters() const { return *counters_; }

 private:
  std::string log_;
  ShimCounters* counters_ = nullptr;
};

inline std::atomic_ref<std::uint64_t> shared(std::uint64_t& counter) {
  static_assert(std::atomic_ref<std::uint64_t>::is_always_lock_free, "a lock would not be shared");
  return std::atomic_ref(counter);
}

}  // namespace cufault::shim
