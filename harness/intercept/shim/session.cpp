#include "session.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <cufault/base/exit_code.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/system/input_file.hpp>

#include "driver.hpp"

namespace cufault::shim {
namespace {

std::atomic<Fence*> fence_to_finish{nullptr};

// A destructor of the library runs after the program's own, which may still free memory.
[[gnu::destructor]] void list_leaks() {
  if (Fence* const fence = fence_to_finish) {
    fence->finish();
  }
}

std::vector<Rule> parse_rules(const std::vector<std::string>& texts) {
  std::vector<Rule> rules(texts.size());
  std::ranges::transform(texts, rules.begin(), parse_rule);
  return rules;
}

const char* own_path() {
  static const char* const path = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&own_path), &self);
    return self.dli_fname;
  }();
  return path;
}

// Both take the loader's lock, which is safe only before the program has threads.
[[gnu::constructor]] void ask_the_loader() {
  own_path();
  driver();
}

Session* open_session() {
  const std::filesystem::path folder = std::filesystem::path(own_path()).parent_path();
  try {
    return new Session(read_plan(read_text(folder / shim_file::plan, 16)), folder);
  } catch (const std::exception& error) {
    // To go on would be to run without the faults that someone believes are there.
    std::fprintf(stderr, "cufault: cannot read the plan in %s: %s\n", folder.c_str(), error.what());
    std::_Exit(exit_code::unhealthy);
  }
}

}  // namespace

Session& session() {
  static Session* const only = open_session();
  return *only;
}

Session::Session(const ShimPlan& plan, const std::filesystem::path& folder)
    : rules_(parse_rules(plan.rules)),
      lists_sites_(plan.lists_sites),
      journal_(folder),
      kernels_(rules_, journal_),
      sites_(kernels_, journal_),
      injector_(rules_, kernels_, sites_, journal_) {
  if (plan.probe_at) {
    using Clock = std::chrono::steady_clock;
    probe_.emplace(Clock::time_point(std::chrono::nanoseconds(*plan.probe_at)), journal_);
  }
  if (plan.fence) {
    fence_to_finish = &fence_.emplace(*plan.fence, journal_);
  }
}

CUresult Session::intercept(const Call& call, const Run& run) {
  if (const CUresult error = injector_.lasting_error(); error != CUDA_SUCCESS) {
    return error;
  }
  if (!is_introduced_.load(std::memory_order_acquire) && call.kind != CallKind::init) {
    introduce_gpu();
  }
  if (lists_sites_) {
    sites_.list(call);
  }
  if (probe_ && call.kind != CallKind::init) {
    probe_->watch_current_context();
  }
  const CUresult result = injector_.apply(call, run);
  if (lists_sites_ && call.kind == CallKind::alloc && is_introduced_) {
    measure_memory();
  }
  if (fence_) {
    fence_->after(call, call.kind == CallKind::launch ? &kernels_.of(call.kernel) : nullptr,
                  result);
  }
  return result;
}

CUresult Session::guard(const Entry& entry, const Run& run) {
  if (const CUresult error = injector_.lasting_error(); error != CUDA_SUCCESS) {
    return error;
  }
  const CUresult result = run();
  if (fence_) {
    fence_->witness().saw(result, entry.name);
  }
  return result;
}

void Session::end_context(CUcontext context, const std::function<bool()>& run) {
  if (fence_ && context != nullptr) {
    fence_->check_before_end(context);
  }
  if (!run()) {
    return;
  }
  kernels_.forget_handles();
  injector_.forget(context);
  if (probe_) {
    probe_->forget(context);
  }
  if (fence_) {
    fence_->forget(context);
  }
}

void Session::note_primary_context(CUdevice device, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  primary_contexts_[device] = context;
}

CUcontext Session::primary_context(CUdevice device) {
  const std::scoped_lock lock(mutex_);
  return primary_contexts_[device];
}

void Session::introduce_gpu() {
  const std::scoped_lock lock(mutex_);
  const std::optional<GpuFacts> gpu = is_introduced_ ? std::nullopt : describe_current_gpu();
  if (!gpu) {
    return;
  }
  journal_.add(protocol::gpu(*gpu));
  if (fence_) {
    // Registered after the runtime's and the driver's handlers, so it runs while they still work.
    static_cast<void>(std::atexit([] { fence_to_finish.load()->check_before_end(nullptr); }));
  }
  if (!lists_sites_ && !probe_ && !fence_) {
    lone_injector = &injector_;
  }
  is_introduced_ = true;
}

void Session::measure_memory() const {
  const Aside aside;
  std::size_t free = SizeRange{}.most;
  std::size_t total = 0;
  driver().memory_info(&free, &total);
  const auto least = shared(journal_.counters().min_free_memory);
  for (std::uint64_t known = least; known > free && !least.compare_exchange_weak(known, free);) {
  }
}

}  // namespace cufault::shim
