#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <cufault/intercept/shim_plan.hpp>
#include <cufault/shim/allocation_table.hpp>
#include <cufault/shim/allocator.hpp>
#include <cufault/shim/device_code.hpp>
#include <cufault/shim/kernel_table.hpp>
#include <cufault/shim/log_writer.hpp>
#include <cufault/shim/site_table.hpp>
#include <cufault/shim/stack_table.hpp>
#include <cufault/shim/stream_table.hpp>
#include <cufault/shim/tool.hpp>

namespace cufault::shim {

/// One process's part in a run. It hands events to the plan's tools, and owns what they share.
class Session {
 public:
  /// `on_first_gpu` is called once the process has a working context. Throws if the plan names an
  /// unknown tool or has bad settings, or if the folder cannot be written.
  Session(const ShimPlan& plan, const std::filesystem::path& folder,
          std::function<void()> on_first_gpu = {});
  Session(const Session&) = delete;
  Session(Session&&) = delete;
  Session& operator=(const Session&) = delete;
  Session& operator=(Session&&) = delete;
  ~Session();

  // For tools.

  [[nodiscard]] const ShimLogWriter& log() const { return log_; }
  [[nodiscard]] const AllocationTable& allocations() const { return allocations_; }
  KernelTable& kernels() { return kernels_; }
  SiteTable& sites() { return sites_; }
  StackTable& stacks() { return stacks_; }
  DeviceCode& device_code() { return device_code_; }

  /// Tracking streams slows every launch, so it is done only if a tool's constructor asks.
  StreamTable& streams();

  /// From now on every call that uses a context fails with this error, and reaches no tool.
  void set_sticky_error(CUresult error);

  /// Says that a tool made a kernel fault on purpose, so that no other tool blames the program.
  void note_injected_fault() { has_injected_fault_ = true; }

  /// True after either of the two above.
  [[nodiscard]] bool has_injected_fault() const { return has_injected_fault_; }

  // For entry points.

  /// Takes the event through the tools that want it. `run` is the driver's call.
  CUresult dispatch(const Event& event, const Run& run);

  /// Whether such events may go straight to the driver.
  [[nodiscard]] bool ignores(EventMask mask) const {
    return (wanted_.load(std::memory_order_relaxed) & mask) == 0;
  }

  /// Whether this launch may go straight to the driver. The driver leaves the CPU's caches cold, so
  /// every cache line touched here shows in a launch's time. That is why this is static.
  static bool pass_launch(CUfunction function) {
    Tool* const tool = launch_tool.load(std::memory_order_acquire);
    return tool != nullptr && tool->pass_launch(function);
  }

  /// Whether any tool's allocator is above the driver's.
  [[nodiscard]] bool has_allocator() const { return allocator_ != &driver_allocator_; }

  /// These two go through the allocators, and keep the table. `run` is the program's own call,
  /// which is used if there is no allocator.
  CUresult allocate(const AllocRequest& request, CUdeviceptr* address, const Run& run);
  CUresult free(CUdeviceptr address, std::optional<CUstream> stream, const Run& run);

  /// The allocation that holds the address, if the driver knows it by other bounds.
  [[nodiscard]] std::optional<Allocation> find_hidden(CUdeviceptr address) const;

  /// Call after the context has been destroyed.
  void end_context(const Entry& entry, CUcontext context);

  Answer respond(const Request& request);

  void before_exit();
  void after_exit();

 private:
  struct Subscriber {
    EventMask wants;
    std::unique_ptr<Tool> tool;
  };

  static CUresult run_tool_chain(std::span<const Subscriber> tools, const Event& event,
                                 const Run& run);
  void subscribe(std::unique_ptr<Tool> tool);
  void log_first_gpu();
  [[nodiscard]] Tool* choose_launch_tool() const;

  /// The tool that the fast path asks, or null if each launch needs an event.
  static inline constinit std::atomic<Tool*> launch_tool{nullptr};

  std::atomic<EventMask> wanted_{0};
  std::atomic<CUresult> sticky_error_{CUDA_SUCCESS};
  std::atomic<bool> has_injected_fault_{false};
  std::atomic<bool> has_gpu_{false};
  std::mutex mutex_;
  std::function<void()> on_first_gpu_;

  ShimLogWriter log_;
  AllocationTable allocations_;
  KernelTable kernels_;
  SiteTable sites_{kernels_};
  StackTable stacks_;
  DeviceCode device_code_;
  std::unique_ptr<StreamTable> new_streams_;  ///< Until it joins the tools.
  StreamTable* streams_ = nullptr;
  DriverAllocator driver_allocator_;
  Allocator* allocator_ = &driver_allocator_;
  std::vector<Subscriber> tools_;
};

}  // namespace cufault::shim
