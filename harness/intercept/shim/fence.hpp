#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <cufault/intercept/shim_plan.hpp>

#include "call.hpp"
#include "fault_witness.hpp"
#include "guarded_pages.hpp"
#include "journal.hpp"
#include "slack.hpp"
#include "stack.hpp"

namespace cufault::shim {

/// Gives the program memory between unmapped pages.
///
/// With each allocation it holds a token: one byte from the call that the program made. The
/// driver therefore still refuses what it would have (after a fault, during a capture), and still
/// waits for the GPU when the token is freed. Mapping pages does neither.
class Fence {
 public:
  Fence(const FenceSettings& settings, const Journal& journal);

  /// The driver's own function, for that many bytes.
  using Allocate = std::function<CUresult(CUdeviceptr*, std::size_t)>;
  using Free = std::function<CUresult(CUdeviceptr)>;

  CUresult allocate(const Entry& entry, CUdeviceptr* pointer, std::size_t bytes,
                    const Allocate& from_driver);

  /// `stream` is that of a stream-ordered free. It is waited for, so that the memory is gone before
  /// anything else is queued.
  CUresult free(CUdeviceptr pointer, std::optional<CUstream> stream, const Free& to_driver);

  void count_unfenced(Unfenced reason) const;

  /// What the driver would know of an allocation of its own.
  struct Extent {
    CUdeviceptr start;
    std::size_t bytes;
    CUcontext context;
  };

  /// The fenced allocation that holds the address.
  std::optional<Extent> find(CUdeviceptr address);

  /// Whether that many bytes from there on would leave a fenced allocation.
  bool overruns(CUdeviceptr address, std::size_t bytes);

  /// Logs where the allocation was made, if it is fenced, which keeps it from other processes.
  void note_failure_to_share(CUdeviceptr address);

  /// The current context may now reach the memory of `owner`.
  void share(CUcontext owner);

  /// Follows the program's calls, to name the kernel behind a finding. `kernel` is a launch's.
  void after(const Call& call, const Kernel* kernel, CUresult result);
  FaultWitness& witness() { return witness_; }

  /// Checks the context's allocations, or all if it is null, while they can still be read.
  void check_before_end(CUcontext context);

  /// Unmaps a context's allocations, as its end does with real ones. They count as leaks.
  void forget(CUcontext ended);

  /// Lists the leaks. It makes no call to the driver, which may have shut down.
  void finish();

 private:
  struct Allocation {
    std::size_t bytes = 0;
    Mapping mapping;
    Slack slack;
    CUdeviceptr token = 0;
    CUcontext context = nullptr;
    const char* function = "";
    Stack origin;  ///< What --except names it by.
    Stack stack;
    bool is_watched = false;  ///< Whether the slack has the pattern, as far as is known.
  };

  std::variant<Mapping, Unfenced> map(std::size_t bytes, const Stack& origin);
  [[nodiscard]] const std::pair<const CUdeviceptr, Allocation>* holder_of(
      CUdeviceptr address) const;
  void give_back(const Mapping& mapping);
  void check(Allocation& allocation, const std::string& kernel = "");
  CUstream own_stream();
  void add_leak(const Allocation& allocation);

  FenceSettings settings_;
  const Journal* journal_;
  FaultWitness witness_;
  std::mutex mutex_;
  GuardedPages pages_;
  std::map<CUdeviceptr, Allocation> allocations_;
  std::map<CUcontext, CUstream> streams_;
  std::map<Stack, Leak> leaks_;
  std::size_t slack_writes_ = 0;
  /// The process that made the allocations. A forked child has only a copy of their list.
  std::atomic<pid_t> owner_{0};
};

}  // namespace cufault::shim
