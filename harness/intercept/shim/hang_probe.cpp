#include "hang_probe.hpp"

#include <csignal>
#include <thread>

#include "driver.hpp"

namespace cufault::shim {

void HangProbe::watch_current_context() {
  CUcontext context = current_context();
  if (context == nullptr) {
    return;
  }
  std::call_once(started_, [this] {
    // The thread inherits the mask, so none of the program's signals goes to it.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    std::thread([this] { probe(); }).detach();
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  });
  const std::scoped_lock lock(mutex_);
  contexts_.insert(context);
}

void HangProbe::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  contexts_.erase(ended);
}

void HangProbe::probe() {
  std::this_thread::sleep_until(deadline_);
  journal_->add(log_entry::of(Milestone::probe_begun));
  std::unique_lock lock(mutex_);
  const std::set<CUcontext> contexts = contexts_;
  lock.unlock();
  for (CUcontext context : contexts) {
    const Aside aside(context);
    driver().wait_for_context();  // An error also means that nothing runs.
  }
  journal_->add(log_entry::of(Milestone::probe_ended));
}

}  // namespace cufault::shim
