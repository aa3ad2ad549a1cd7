#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <cuda_runtime_api.h>

#include <cufault/base/names.hpp>
#include <cufault/recovery/failure.hpp>
#include <cufault/recovery/reporter.hpp>

namespace cufault::recovery {

/// How much checking follows each operation. A returned or thrown error is reported at every level.
enum class Level {
  off,     ///< No checking, and operations are not recorded.
  launch,  ///< The last error is read after each operation.
  sync,    ///< The stream is synchronised too, so a fault surfaces at its own operation.
};

constexpr auto names_of(Level /*tag*/) {
  return std::to_array<std::string_view>({"off", "launch", "sync"});
}

struct SnapshotOptions {
  std::filesystem::path folder{};  ///< Holds a folder per snapshot. Empty disables snapshots.
  Seconds deadline{2};             ///< The longest that a snapshot delays its error.
  std::uint64_t most_bytes = std::uint64_t{64} << 20U;  ///< Limit on a snapshot's buffers in total.
  std::size_t most_snapshots = 8;  ///< The limit in `folder` for each error class.
};

struct MonitorOptions {
  Level level = Level::launch;
  std::string level_variable = "CUFAULT_CHECK_LEVEL";  ///< If set, overrides `level`.
  std::size_t ring_size = 64;                          ///< Operations recorded per stream.
  SnapshotOptions snapshots{};
};

/// An operation's name, with the source location of the caller.
struct Named {
  template <std::convertible_to<std::string_view> Text>
  Named(const Text& text, const char* at_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : name(text), file(at_file), line(at_line) {}

  std::string_view name;
  const char* file;  ///< Lives as long as the program.
  int line;
};

namespace detail {
class OperationRing;
class KeptArray;
}  // namespace detail

/// Gives CUDA errors their context: it publishes each as an event, takes a snapshot at the first of
/// each class, and throws an OperationError. It is thread-safe, and must outlive its streams.
class Monitor {
 public:
  /// Makes no CUDA call. Throws std::invalid_argument for a bad option or variable, and
  /// std::system_error if the snapshots' folder cannot be made.
  explicit Monitor(Reporter& reporter, const MonitorOptions& options = {});
  Monitor(const Monitor&) = delete;
  Monitor(Monitor&&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  Monitor& operator=(Monitor&&) = delete;
  ~Monitor();

  /// For a call that belongs to no stream, as cudaMalloc.
  void check(cudaError_t code, const Named& operation);

  /// For an Error that was thrown outside any operation.
  [[noreturn]] void rethrow(const Error& error, const Named& operation);

  /// Synchronises the current device. None of its operations is in flight afterwards.
  void sync_device(const Named& operation = "sync_device");

  [[nodiscard]] Level level() const noexcept { return level_.load(std::memory_order_relaxed); }
  void set_level(Level level) noexcept { level_ = level; }

  [[nodiscard]] Reporter& reporter() const noexcept { return *reporter_; }

 private:
  friend class WatchedStream;
  struct State;

  void track(const std::shared_ptr<detail::OperationRing>& ring);
  void track(const std::shared_ptr<detail::KeptArray>& array);

  /// Publishes the error and takes its snapshot. `ring` is the failed stream's ring, or null.
  OperationError report(cudaError_t code, const Named& operation, const detail::OperationRing* ring,
                        std::string_view thrown);

  Reporter* reporter_;
  std::atomic<Level> level_;
  std::size_t ring_size_;
  std::unique_ptr<State> state_;
};

}  // namespace cufault::recovery
