#include "fault_tracker.hpp"

#include <algorithm>
#include <cstddef>

#include <cufault/errors/error_codes.hpp>
#include <cufault/fence/messages.hpp>
#include <cufault/shim/stack.hpp>

namespace cufault::shim {

void FaultTracker::note_launch(const Kernel& kernel, CUstream stream, CUresult result) {
  constexpr std::size_t max_suspects = 8;
  // A launch that gives a fault has run only if it blocks, and then it is the only suspect.
  const bool is_suspect = blocking_ ? is_kernel_fault(result) : result == CUDA_SUCCESS;
  if (!is_suspect) {
    return;
  }
  Suspect suspect{&kernel, streams_->position_of(stream)};
  suspect.position.operations += result == CUDA_SUCCESS ? 0 : 1;  // The table counts no failure.
  const std::scoped_lock lock(mutex_);
  drop_finished_suspects();
  std::erase_if(suspects_, [&](const Suspect& earlier) {
    return earlier.kernel == &kernel && earlier.position.stream == suspect.position.stream;
  });
  suspects_.push_front(suspect);
  if (suspects_.size() > max_suspects) {
    suspects_.pop_back();
    more_suspects_ = true;
  }
}

void FaultTracker::note_result(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS || !is_kernel_fault(result) || has_seen_fault_.exchange(true) ||
      session_->has_injected_fault()) {
    return;
  }
  KernelFault fault{.error = result, .function = function};
  if (!fault.function.empty()) {
    fault.site.stack = frames_of(current_stack(Depth::full));
  }
  const std::scoped_lock lock(mutex_);
  drop_finished_suspects();
  for (const Suspect& suspect : suspects_) {
    if (std::ranges::count(fault.kernels, suspect.kernel->name) == 0) {
      fault.kernels.push_back(suspect.kernel->name);
    }
  }
  fault.more_kernels = more_suspects_;
  session_->log().add(fault);
}

void FaultTracker::drop_finished_suspects() {
  std::erase_if(suspects_,
                [&](const Suspect& suspect) { return streams_->has_finished(suspect.position); });
  more_suspects_ = more_suspects_ && !suspects_.empty();
}

}  // namespace cufault::shim
