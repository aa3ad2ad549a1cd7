#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include <cufault/intercept/shim_log.hpp>

namespace cufault::shim {

/// The way back to cufault: the log and the counters that all of a run's processes share.
class ShimLogWriter {
 public:
  /// Throws std::system_error.
  explicit ShimLogWriter(std::filesystem::path folder);

  /// The host half reads it with ShimLog::all<T>().
  template <Payload T>
  void add(const T& entry) const {
    append(log_line(entry));
  }

  void add(const GpuFacts& gpu) const;

  /// Says that the shim could not do what it was asked to.
  void add_error(const std::string& what, int error) const;

  /// Maps the counters, so call it once, in a tool's constructor. Change them only through
  /// shared(). The host half reads them with ShimLog::counters<T>(). Throws std::system_error.
  template <SharedCounters T>
  [[nodiscard]] T& counters() const {
    return *static_cast<T*>(map_counters(T::key, sizeof(T)));
  }

  /// The run's folder, for files that the host half reads.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  void append(const std::string& line) const;
  [[nodiscard]] void* map_counters(const char* key, std::size_t bytes) const;

  std::filesystem::path folder_;
  LogCounters* own_counters_;
};

inline std::atomic_ref<std::uint64_t> shared(std::uint64_t& counter) {
  static_assert(std::atomic_ref<std::uint64_t>::is_always_lock_free, "a lock would not be shared");
  return std::atomic_ref(counter);
}

}  // namespace cufault::shim
