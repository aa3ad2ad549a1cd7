#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include <cufault/system/threads.hpp>

namespace cufault {

void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  const auto take_indices = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      work(index);
    }
  };
  // A future from std::async waits for its thread when destroyed, so none outlives this call.
  std::vector<std::future<void>> workers(std::min(static_cast<std::size_t>(threads), count));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, take_indices); });
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

}  // namespace cufault
