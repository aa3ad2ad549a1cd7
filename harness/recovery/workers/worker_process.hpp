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
  /// Both run on the listening thread.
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

  /// Gives up silently at the deadline or if the process exits, since no reply comes either way.
  void send(FrameKind kind, std::string_view payload, Instant deadline) const;

  /// Tells the worker that no more requests will come.
  void dismiss() const;

  /// Kills the worker, and does not wait.
  void stop() { stop_.raise(); }

  /// Waits until the worker has exited, and on_end has returned.
  void join();

  /// After join(): whether the worker has survived SIGKILL, and is still running.
  bool is_still_running();

 private:
  void listen(ProcessSpec spec, Descriptor input, const Listeners& listeners);

  StopFlag stop_;
  Descriptor requests_;
  int unreaped_reaper_ = 0;
  std::thread listener_;
};

}  // namespace cufault::recovery
