#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/recovery/answer.hpp>
#include <cufault/recovery/breaker.hpp>
#include <cufault/recovery/reporter.hpp>

namespace cufault::recovery {

/// Turns a batch into its result. Both are bytes, in a format of the service's own.
using Handler = std::function<std::string(std::string_view batch)>;

/// The size limit for a batch, and for a result.
inline constexpr std::size_t max_batch_bytes = std::size_t{1} << 30U;

struct WorkerOptions {
  /// A program's path and its arguments. If empty, this program, as it was started.
  std::vector<std::string> command{};
  std::map<std::string, std::string> environment{};  ///< Added to this process's environment.
  int standbys = 1;  ///< Each has a context, and all that a worker allocates as it starts.
  Seconds start_timeout{300};
  Seconds batch_timeout{60};  ///< A worker that takes longer is killed.
  Seconds kill_timeout{10};   ///< A killed worker that takes longer to exit is reported as stuck.
  /// A folder for GPU core dumps, or empty. At a kernel's fault the driver writes one and aborts
  /// the worker, so that fault has no error event and no snapshot.
  std::filesystem::path core_dumps{};
  std::size_t most_core_dumps = 1;  ///< At this many dumps, new workers write no more.
};

struct LadderOptions {
  int retries = 3;             ///< In the same worker, after a transient error.
  Seconds first_pause{0.001};  ///< Before a retry. It doubles each time.
  int strikes = 3;             ///< A batch that has crashed or hung this many workers is set aside.
  Seconds wait_for_worker{30};  ///< If none is ready by then, the breaker opens.
  /// The CPU fallback. It runs in this process, on each thread that submits, and may be given any
  /// batch, even one that crashes the GPU. If it throws, the batch is set aside.
  Handler cpu{};
  BreakerOptions breaker{};
};

/// Keeps CUDA out of this process: worker processes answer the batches, and failures go through the
/// recovery tiers. It is thread-safe, and the GPU gets one batch at a time.
class Supervisor {
 public:
  /// Starts the workers, and does not wait for them. Throws std::invalid_argument for a bad option,
  /// std::system_error if standard error is closed or a folder cannot be made, and std::logic_error
  /// in a worker, where it would start workers recursively.
  explicit Supervisor(Reporter& reporter, const WorkerOptions& workers = {},
                      const LadderOptions& ladder = {});
  Supervisor(const Supervisor&) = delete;
  Supervisor(Supervisor&&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  Supervisor& operator=(Supervisor&&) = delete;
  /// Ends the workers. No other call may be running.
  ~Supervisor();

  /// Gives one answer, whatever fails. The batch may run more than once, so it must have no effect
  /// but its result. Throws std::length_error if it has more than `max_batch_bytes`.
  [[nodiscard]] Answer submit(std::string_view batch);

  /// Whether the worker and all standbys are ready. Returns early if a worker keeps failing to
  /// start.
  bool wait_until_ready(Seconds timeout);

  /// Whether the breaker is closed and a worker is ready. Like submit(), it probes the GPU if that
  /// is due, so a health check that calls it closes the breaker of a service with no traffic.
  [[nodiscard]] bool gpu_is_usable();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace cufault::recovery
