#pragma once

#include <atomic>

#include <cufault/system/descriptor.hpp>

namespace cufault {

/// Tells every thread to stop its work. Unlike std::stop_source, a signal handler may raise it and
/// poll() can wait for it.
class StopFlag {
 public:
  StopFlag();

  /// `signal` is the signal that asked for the stop, or 0.
  void raise(int signal = 0) noexcept;

  /// Clears the flag, unless a signal has raised it. No thread may be waiting on it.
  void lower() noexcept;

  [[nodiscard]] bool raised() const noexcept { return raised_; }
  [[nodiscard]] int signal() const noexcept { return signal_; }

  /// Readable once the flag is raised.
  [[nodiscard]] int fd() const noexcept { return event_.get(); }

 private:
  Descriptor event_;
  std::atomic<bool> raised_{false};
  std::atomic<int> signal_{0};
};

/// For a program's main(): a flag that SIGINT, SIGTERM and SIGHUP raise from now on. SIGPIPE is
/// ignored, so that a closed console does not cost the record.
StopFlag& stop_on_interrupt();

}  // namespace cufault
