#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/process.hpp>

#include "ladder/workers.hpp"
#include "workers/frame.hpp"

namespace cufault::recovery {

/// A worker's process, and the thread that listens to it. Its output joins our standard error.
class WorkerProcess {
 public:
  /// Both run on that thread.
  struct Listeners {
    std::function<void(Frame)> on_frame;             ///< If it throws, the process is stopped.
    std::function<void(const std::string&)> on_end;  ///< Gets "exited with status 3", and the like.
  };

  /// Throws std::system_error.
  WorkerProcess(ProcessSpec spec, Listeners listeners);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess(WorkerProcess&&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  WorkerProcess& operator=(WorkerProcess&&) = delete;
  ~WorkerProcess();

  /// Gives up in silence at the deadline or if the process ends, since no reply comes either way.
  void send(FrameKind kind, std::string_view payload, Instant deadline) const;

  /// Tells it that no more requests will come.
  void dismiss() const;

  /// Kills it, and does not wait.
  void stop() { stop_.raise(); }

  /// Waits until it has ended, and on_end has returned.
  void join();

  /// After join(): whether it has outlived SIGKILL, and is still there.
  bool lingers();

 private:
  void listen(ProcessSpec spec, Descriptor input, const Listeners& listeners);

  StopFlag stop_;
  Descriptor requests_;
  int unreaped_reaper_ = 0;
  std::thread listener_;
};

}  // namespace cufault::recovery
