#include <cufault/machine/scheduler.hpp>
#include <cufault/system/threads.hpp>

namespace cufault {
namespace {

void run_on_threads(const std::vector<const Task*>& queue, int threads, StopFlag& stop) {
  for_each_index(queue.size(), threads, [&](std::size_t index) {
    try {
      if (!stop.raised()) {
        queue[index]->work();
      }
    } catch (...) {
      stop.raise();
      throw;
    }
  });
}

}  // namespace

void schedule(const std::vector<Task>& tasks, int jobs, StopFlag& stop) {
  std::vector<const Task*> together;
  std::vector<const Task*> alone;
  for (const Task& task : tasks) {
    (task.alone ? alone : together).push_back(&task);
  }
  run_on_threads(together, jobs, stop);
  run_on_threads(alone, 1, stop);
}

}  // namespace cufault
