#include "fault_tracker.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

bool has_blocking_variable() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver is about to read it likewise.
  const char* const value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

FaultTracker::FaultTracker(FenceState& state)
    : state_(&state),
      launches_block_(has_blocking_variable()),
      core_dump_(state.checks),
      launches_(CheckBoard::max_launches) {}

void FaultTracker::start() {
  std::call_once(has_started_, [this] {
    pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
    if (state_->settings.dumps_core && !state_->log.expects_fault()) {
      core_dump_.arm(state_->session->log().folder());
    }
  });
}

void FaultTracker::note_launch(RecentLaunch launch) {
  const std::scoped_lock lock(launches_mutex_);
  launches_[launch.number % launches_.size()] = std::move(launch);
}

void FaultTracker::note_check(std::uint64_t number) {
  const std::scoped_lock lock(launches_mutex_);
  if (auto& launch = launches_[number % launches_.size()]; launch && launch->number == number) {
    launch->is_checked = true;
  }
}

void FaultTracker::forget_launches() {
  const std::scoped_lock lock(launches_mutex_);
  std::ranges::fill(launches_, std::nullopt);
}

void FaultTracker::wait_for_context() {
  const CUresult result = review(driver().cuCtxSynchronize(), "", true);
  if (is_sticky(result) && !is_kernel_fault(result)) {
    other_error_ = result;
  }
}

void FaultTracker::describe(Answer& answer) {
  answer["findings"] = std::to_string(shared(state_->log.counters().findings).load());
  const std::scoped_lock lock(fault_mutex_);
  if (has_seen_fault_ || other_error_ != CUDA_SUCCESS) {
    answer["error"] = error_name(has_seen_fault_ ? error_ : other_error_.load());
  }
}

CUresult FaultTracker::review(CUresult result, const char* function, bool has_waited) {
  const bool is_fault = result != CUDA_SUCCESS && is_kernel_fault(result);
  // In this order, since another thread deletes the dump only after it has set the flag.
  if (!is_fault && !(has_waited && (core_dump_.has_dump() || has_seen_fault_))) {
    return result;
  }
  const std::scoped_lock lock(fault_mutex_);
  if (!has_seen_fault_) {
    const CUresult error =
        is_fault ? result : core_dump_.wait_for_error(state_->session->streams());
    has_seen_fault_ = true;
    error_ = log_fault(error, function);
  }
  if (is_fault) {
    return core_dump_.is_armed() ? error_ : result;
  }
  // The fault may be that of another device's context.
  const ScopedContext scope;
  const CUresult own = driver().cuStreamQuery(state_->session->streams().side_stream());
  return is_kernel_fault(own) ? error_ : result;
}

CUresult FaultTracker::log_fault(CUresult error, const char* function) {
  const std::set<std::uint64_t> finished = core_dump_.finished_launches();
  const std::string bytes = core_dump_.take_dump();
  const std::optional<DumpedFault> dumped = read_core_dump(bytes);
  // After a dump, the driver reports an assert as a launch failure, and the kernel may run on into
  // another fault.
  if (dumped && (dumped->is_assert || dumped->is_trap)) {
    error = dumped->is_assert ? CUDA_ERROR_ASSERT : CUDA_ERROR_LAUNCH_FAILED;
  } else if (dumped && dumped->is_misaligned) {
    error = CUDA_ERROR_MISALIGNED_ADDRESS;
  }
  if (state_->session->has_injected_fault()) {
    return error;
  }
  std::vector<RecentLaunch> launches;
  std::unique_lock lock(launches_mutex_);
  for (const auto& launch : launches_) {
    if (launch) {
      RecentLaunch& copy = launches.emplace_back(*launch);
      // With a dump a wait proves nothing, so it counts only where no check can.
      copy.has_finished = copy.is_checked || copy.is_grouped
                              ? finished.contains(copy.number)
                              : state_->session->streams().has_finished(copy.position);
    }
  }
  lock.unlock();
  std::ranges::sort(launches, {}, &RecentLaunch::number);

  KernelFault fault{.id = state_->log.new_id(), .error = error, .function = function};
  if (!fault.function.empty()) {
    fault.site.stack = frames_of(current_stack());
  }
  if (dumped && !dumped->image.empty()) {
    fault.image = core_dump_.save_image(dumped->image);
  }
  report_fault(std::move(fault), dumped, launches, *state_);
  return error;
}

}  // namespace cufault::shim
