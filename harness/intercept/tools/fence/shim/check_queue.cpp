#include "check_queue.hpp"

#include <algorithm>
#include <array>

#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/driver.hpp>

#include "redzones.hpp"

namespace cufault::shim {

extern const KernelImages fence_kernels;

void CheckQueue::set_up() {
  CUcontext context = current_context();
  if (context == nullptr || context == last_set_up_) {
    return;
  }
  if (const std::scoped_lock lock(mutex_); contexts_.contains(context)) {
    last_set_up_ = context;
    return;
  }
  const ScopedContext scope;
  ContextChecks checks;
  const CUresult loaded =
      session_->device_code().find(fence_kernels, "cufault_redzones", checks.kernel);
  if (loaded == CUDA_ERROR_CONTEXT_IS_DESTROYED || loaded == CUDA_ERROR_INVALID_CONTEXT) {
    return;  // A primary context comes back under the same handle.
  }
  const MappedMemory board = map_for_device(sizeof(CheckBoard));
  checks.board = static_cast<CheckBoard*>(board.on_host);
  checks.board_on_device = board.on_device;
  if (loaded != CUDA_SUCCESS || checks.board == nullptr) {
    checks = {};
  }
  session_->streams().side_stream();  // After a fault it could no longer be made.
  const std::scoped_lock lock(mutex_);
  contexts_.try_emplace(context, checks);
}

CheckQueue::WriterUse CheckQueue::use_writer(const Kernel* kernel, StackId launch_stack) {
  const std::scoped_lock lock(mutex_);
  writers_by_stack_.resize(std::max<std::size_t>(writers_by_stack_.size(), launch_stack + 1U));
  auto& known = writers_by_stack_[launch_stack];
  auto found = std::ranges::find(known, kernel, &std::pair<const Kernel*, WriterUse>::first);
  if (found == known.end()) {
    found = known.insert(found, {kernel, {static_cast<std::uint32_t>(writers_.size()), 0}});
    writers_.emplace_back(kernel, launch_stack);
  }
  ++found->second.launches;
  return found->second;
}

bool CheckQueue::check(std::span<const RedzoneCheck> checks, CUstream stream,
                       std::uint64_t launch) {
  return launch_kernel(checks, {.launch = launch, .checks = {}}, stream) == CUDA_SUCCESS;
}

bool CheckQueue::fill(std::span<const RedzoneCheck> checks, CUstream stream) {
  const CUresult result = launch_kernel(checks, {.only_fills = true, .checks = {}}, stream);
  // After a fault nothing runs that could write to them.
  if (result != CUDA_SUCCESS && !is_kernel_fault(result)) {
    shared(log_->counters().unfilled) += checks.size();
  }
  return result == CUDA_SUCCESS;
}

void CheckQueue::log_findings() {
  std::vector<RedzoneReport> reports;
  std::unique_lock lock(mutex_);
  for (auto& [context, checks] : contexts_) {
    while (checks.board != nullptr) {
      RedzoneReport& next = checks.board->reports[checks.reports_read % CheckBoard::max_reports];
      const std::uint32_t number = std::atomic_ref(next.number).load(std::memory_order_acquire);
      if (number <= checks.reports_read) {
        break;
      }
      reports.push_back(next);
      ++checks.reports_read;
    }
  }
  lock.unlock();
  for (const RedzoneReport& report : reports) {
    log_write(report.check, report.damage);
  }
}

void CheckQueue::check_from_host(const RedzoneCheck& check) {
  if (const auto damage = check_redzones(check.zones, session_->streams().side_stream())) {
    log_write(check, *damage);
  }
}

void CheckQueue::log_write(const RedzoneCheck& check, const RedzoneDamage& damage) {
  std::unique_lock lock(mutex_);
  has_found_write_ = true;
  const std::uint32_t writer = check.writer & ~RedzoneCheck::or_an_earlier_writer;
  if (logged_.size() == ShimLog::max_entries ||
      !logged_.emplace(check.writer, check.allocation_stack).second) {
    return;
  }
  // A wild kernel may have written to the board.
  const auto [kernel, launch_stack] = writers_[writer < writers_.size() ? writer : 0];
  lock.unlock();
  log_->add(RedzoneWrite{.offset = damage.offset,
                         .changed = damage.changed,
                         .kernel = kernel != nullptr ? kernel->name : "",
                         .more_kernels = writer != check.writer,
                         .has_pages = check.zones.has_pages,
                         .launch_stack = kernel != nullptr ? log_->add_stack(launch_stack) : 0,
                         .site = log_->site_of(check.allocation_stack, check.zones.bytes)});
}

std::set<std::uint64_t> CheckQueue::finished_launches() {
  std::set<std::uint64_t> finished;
  const std::scoped_lock lock(mutex_);
  for (const auto& [context, checks] : contexts_) {
    if (checks.board != nullptr) {
      finished.insert(std::begin(checks.board->finished), std::end(checks.board->finished));
    }
  }
  return finished;
}

std::vector<CUcontext> CheckQueue::contexts() {
  const std::scoped_lock lock(mutex_);
  std::vector<CUcontext> contexts;
  contexts.reserve(contexts_.size());
  for (const auto& [context, checks] : contexts_) {
    contexts.push_back(context);
  }
  return contexts;
}

void CheckQueue::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  contexts_.erase(ended);
  last_set_up_ = nullptr;
}

CUresult CheckQueue::launch_kernel(std::span<const RedzoneCheck> checks, CheckRequest request,
                                   CUstream stream) {
  std::unique_lock lock(mutex_);
  const auto found = contexts_.find(current_context());
  if (found == contexts_.end() || found->second.kernel == nullptr) {
    return CUDA_ERROR_NOT_FOUND;
  }
  CUfunction kernel = found->second.kernel;
  request.board = found->second.board_on_device;
  lock.unlock();

  std::array<void*, 1> arguments{&request};
  CUresult result = CUDA_SUCCESS;
  while (result == CUDA_SUCCESS && (!checks.empty() || request.launch != 0)) {
    request.count =
        static_cast<std::uint32_t>(std::min<std::size_t>(checks.size(), CheckRequest::max_checks));
    std::ranges::copy(checks.first(request.count), std::begin(request.checks));
    checks = checks.subspan(request.count);
    result =
        driver().cuLaunchKernel(kernel, std::max(request.count, 1U), 1U, 1U, CheckRequest::threads,
                                1U, 1U, 0U, stream, arguments.data(), nullptr);
    request.launch = 0;
  }
  return result;
}

}  // namespace cufault::shim
