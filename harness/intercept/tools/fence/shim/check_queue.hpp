#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <cufault/fence/redzone_check.hpp>

#include "fence_log_writer.hpp"

namespace cufault::shim {

/// Queues the fence's kernel on the program's streams, and logs what it finds.
class CheckQueue {
 public:
  CheckQueue(Session& session, const FenceLogWriter& log) : session_(&session), log_(&log) {}

  /// Loads the kernel into the current context, once. Loading may wait for the GPU, so this comes
  /// before the program has queued anything. It may take the loader's lock.
  void set_up();

  struct WriterUse {
    std::uint32_t number;    ///< By which a check blames the launch. 0 is an unknown writer.
    std::uint64_t launches;  ///< Of that kernel from there so far, with this one.
  };

  WriterUse use_writer(const Kernel* kernel, StackId launch_stack);

  [[nodiscard]] bool has_found_write() const { return has_found_write_; }

  /// Both return whether the work was queued. `launch` is marked as finished after it, unless 0.
  bool check(std::span<const RedzoneCheck> checks, CUstream stream, std::uint64_t launch = 0);
  bool fill(std::span<const RedzoneCheck> checks, CUstream stream);

  /// Logs what the kernels have found so far. It never waits, and may take the loader's lock.
  void log_findings();

  /// For redzones whose work has finished. It may take the loader's lock.
  void check_from_host(const RedzoneCheck& check);

  /// The launches whose checks have run, of the latest CheckBoard::max_launches.
  std::set<std::uint64_t> finished_launches();

  std::vector<CUcontext> contexts();

  void forget(CUcontext ended);

 private:
  struct ContextChecks {
    CUfunction kernel = nullptr;  ///< Null if it could not be loaded.
    CheckBoard* board = nullptr;
    CUdeviceptr board_on_device = 0;
    std::uint32_t reports_read = 0;
  };

  using Writer = std::pair<const Kernel*, StackId>;

  /// Once for each pair of sites.
  void log_write(const RedzoneCheck& check, const RedzoneDamage& damage);

  CUresult launch_kernel(std::span<const RedzoneCheck> checks, CheckRequest request,
                         CUstream stream);

  Session* session_;
  const FenceLogWriter* log_;
  std::mutex mutex_;
  std::map<CUcontext, ContextChecks> contexts_;
  std::atomic<CUcontext> last_set_up_{nullptr};
  std::vector<Writer> writers_{Writer()};
  std::vector<std::vector<std::pair<const Kernel*, WriterUse>>> writers_by_stack_;
  std::atomic<bool> has_found_write_{false};
  std::set<std::pair<std::uint32_t, StackId>> logged_;
};

}  // namespace cufault::shim
