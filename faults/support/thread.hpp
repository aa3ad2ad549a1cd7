#pragma once

#include <future>

namespace cufault::faults {

/// Waits for `work`, and returns or throws what it does.
template <class Work>
auto on_new_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

}  // namespace cufault::faults
