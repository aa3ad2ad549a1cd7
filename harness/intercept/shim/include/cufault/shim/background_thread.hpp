#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace cufault::shim {

/// Starts a detached thread to which none of the program's signals goes.
template <class Work>
void start_background_thread(Work work) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);  // The thread inherits the mask.
  std::thread(std::move(work)).detach();
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace cufault::shim
