#include "fault_witness.hpp"

#include <algorithm>

#include <cufault/errors/error_codes.hpp>

#include "driver.hpp"
#include "stack.hpp"

namespace cufault::shim {

FaultWitness::Queue::Queue(CUstream handle)
    : stream(handle),
      context(current_context()),
      thread(handle == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id()) {}

void FaultWitness::launched(const Kernel& kernel, CUstream stream, CUresult result) {
  constexpr std::size_t max_suspects = 8;
  // A launch that gives a fault has run only if it blocks, and then no other is to blame.
  const bool is_suspect = blocking_ ? is_kernel_fault(result) : result == CUDA_SUCCESS;
  if (!is_suspect) {
    return;
  }
  const Suspect suspect{&kernel, Queue(stream)};
  const std::scoped_lock lock(mutex_);
  std::erase(suspects_, suspect);
  suspects_.push_front(suspect);
  if (suspects_.size() > max_suspects) {
    suspects_.pop_back();
    more_suspects_ = true;
  }
}

void FaultWitness::waited_for(Wait what, CUstream stream) {
  if (what == Wait::nothing) {
    return;
  }
  const Queue drained(stream);
  const std::scoped_lock lock(mutex_);
  std::erase_if(suspects_, [&](const Suspect& suspect) {
    return what == Wait::context ? suspect.queue.context == drained.context
                                 : suspect.queue == drained;
  });
  more_suspects_ = more_suspects_ && !suspects_.empty();
}

void FaultWitness::saw(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS || !is_kernel_fault(result) || has_seen_fault_.exchange(true)) {
    return;
  }
  KernelFault fault{.error = result, .function = function};
  if (!fault.function.empty()) {
    fault.site.stack = frames_of(current_stack(Depth::whole));
  }
  const std::scoped_lock lock(mutex_);
  for (const Suspect& suspect : suspects_) {
    if (std::ranges::count(fault.kernels, suspect.kernel->name) == 0) {
      fault.kernels.push_back(suspect.kernel->name);
    }
  }
  fault.more_kernels = more_suspects_;
  journal_->add(log_entry::of(fault));
}

}  // namespace cufault::shim
