#include "housekeeper.hpp"

#include <condition_variable>
#include <functional>
#include <iostream>
#include <mutex>
#include <system_error>

namespace service {

Housekeeper::Housekeeper(cufault::recovery::Supervisor& supervisor,
                         const cufault::recovery::Metrics& metrics, std::filesystem::path file)
    : supervisor_(&supervisor), metrics_(&metrics), file_(std::move(file)) {
  if (!file_.empty()) {
    metrics.write(file_);  // A bad path ends the service now. Later, a full disk must not.
  }
  thread_ = std::jthread(std::bind_front(&Housekeeper::run, this));
}

void Housekeeper::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  for (bool is_last = false; !is_last;) {
    is_last =
        sleep.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); });
    static_cast<void>(supervisor_->gpu_is_usable());
    try {
      if (!file_.empty()) {
        metrics_->write(file_);
      }
    } catch (const std::system_error& error) {
      std::cerr << "classify: " << error.what() << '\n';
    }
  }
}

}  // namespace service
