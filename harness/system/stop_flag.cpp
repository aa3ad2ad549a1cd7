#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>

#include <cufault/system/stop_flag.hpp>

namespace cufault {
namespace {

StopFlag& interrupt_flag() {
  static StopFlag flag;
  return flag;
}

void on_interrupt(int signal) {
  const int saved = errno;
  interrupt_flag().raise(signal);
  errno = saved;
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

StopFlag::StopFlag() : event_(or_throw(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

void StopFlag::raise(int signal) noexcept {
  int none = 0;
  signal_.compare_exchange_strong(none, signal);
  raised_ = true;
  eventfd_write(event_.get(), 1);
}

void StopFlag::lower() noexcept {
  eventfd_t count = 0;
  eventfd_read(event_.get(), &count);
  raised_ = false;
  if (signal_ != 0) {  // Checked last, since a signal may have arrived meanwhile.
    raise();
  }
}

StopFlag& stop_on_interrupt() {
  StopFlag& flag = interrupt_flag();  // Constructed now, which a signal handler could not do.
  handle(SIGINT, on_interrupt);
  handle(SIGTERM, on_interrupt);
  if (!is_ignored(SIGHUP)) {  // As it is under nohup.
    handle(SIGHUP, on_interrupt);
  }
  handle(SIGPIPE, SIG_IGN);
  return flag;
}

}  // namespace cufault
