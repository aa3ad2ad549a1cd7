#include <algorithm>
#include <atomic>
#include <future>

#include <cufault/runner/scheduler.hpp>

namespace cufault {
namespace {

void run_on_threads(const std::vector<const Task*>& queue, std::size_t threads, StopFlag& stop) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < queue.size() && !stop.raised(); index = next++) {
        queue[index]->work();
      }
    } catch (...) {
      stop.raise();
      throw;
    }
  };
  // A future from std::async waits for its thread when destroyed, so none outlives this call.
  std::vector<std::future<void>> workers(std::min(threads, queue.size()));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

}  // namespace

void schedule(const std::vector<Task>& tasks, int jobs, StopFlag& stop) {
  std::vector<const Task*> together;
  std::vector<const Task*> alone;
  for (const Task& task : tasks) {
    (task.alone ? alone : together).push_back(&task);
  }
  run_on_threads(together, static_cast<std::size_t>(jobs), stop);
  run_on_threads(alone, 1, stop);
}

}  // namespace cufault
