#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include <cufault/intercept/shim_plan.hpp>

#include "call.hpp"
#include "fence.hpp"
#include "hang_probe.hpp"
#include "injector.hpp"
#include "journal.hpp"
#include "kernel_names.hpp"
#include "site_list.hpp"

namespace cufault::shim {

/// One process's part in a run: it takes each call through what the plan asks for.
class Session {
 public:
  Session(const ShimPlan& plan, const std::filesystem::path& folder);

  /// For a call that a rule may pick.
  CUresult intercept(const Call& call, const Run& run);

  /// As Injector::settle_launch(), if rules are all that the plan has.
  static std::size_t settle_launch(CUfunction kernel) {
    Injector* const injector = lone_injector.load(std::memory_order_acquire);
    return injector != nullptr ? injector->settle_launch(kernel) : 0;
  }

  /// For any other call that fails after a sticky error.
  CUresult guard(const Entry& entry, const Run& run);

  /// For a call that may end a context. `run` says whether it did.
  void end_context(CUcontext context, const std::function<bool()>& run);

  void note_primary_context(CUdevice device, CUcontext context);
  [[nodiscard]] CUcontext primary_context(CUdevice device);

  /// Null unless the plan asks for it.
  Fence* fence() { return fence_ ? &*fence_ : nullptr; }

  KernelNames& kernels() { return kernels_; }
  [[nodiscard]] const Journal& journal() const { return journal_; }

 private:
  void introduce_gpu();
  void measure_memory() const;

  static inline constinit std::atomic<Injector*> lone_injector{nullptr};

  std::vector<Rule> rules_;
  bool lists_sites_;
  Journal journal_;
  KernelNames kernels_;
  SiteList sites_;
  Injector injector_;
  std::optional<HangProbe> probe_;
  std::optional<Fence> fence_;

  std::atomic<bool> is_introduced_{false};
  std::mutex mutex_;
  std::map<CUdevice, CUcontext> primary_contexts_;
};

/// Made at the first call, and never destroyed, since programs call CUDA as they exit.
Session& session();

}  // namespace cufault::shim
