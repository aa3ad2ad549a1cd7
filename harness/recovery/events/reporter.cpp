#include <fcntl.h>

#include <csignal>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include <cufault/recovery/json_lines.hpp>
#include <cufault/recovery/reporter.hpp>
#include <cufault/system/descriptor.hpp>

#include "lossy_writer.hpp"

namespace cufault::recovery {
namespace {

Descriptor open_log(const std::filesystem::path& file) {
  // Without O_NONBLOCK, opening a named pipe would wait for a reader.
  constexpr int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK;
  return Descriptor(
      or_throw(open(file.c_str(), flags, 0666), "cannot write '" + file.string() + "'"));
}

/// A log whose reader has exited must not kill the service by SIGPIPE.
std::size_t write_without_sigpipe(LossyWriter& writer, int fd, std::string_view bytes) {
  sigset_t sigpipe{};
  sigset_t previous{};
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &sigpipe, &previous);
  const std::size_t written = writer.write(fd, bytes);
  const timespec no_wait{};
  sigtimedwait(&sigpipe, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return written;
}

class LineWriter {
 public:
  void write(int fd, const Event& event) {
    const std::string line = (is_mid_line_ ? "\n" : "") + to_json(event) + '\n';
    const std::size_t written = write_without_sigpipe(writer_, fd, line);
    if (written > 0) {
      is_mid_line_ = line[written - 1] != '\n';
    }
    if (written < line.size()) {
      throw std::runtime_error("the log did not take an event");
    }
  }

 private:
  LossyWriter writer_{std::chrono::seconds(1)};
  bool is_mid_line_ = false;  ///< A truncated line must not corrupt the next.
};

}  // namespace

struct Reporter::Subscribers {
  std::recursive_mutex mutex;  // A callback may publish, subscribe, or end its own subscription.
  std::map<std::uint64_t, std::shared_ptr<Callback>> callbacks;
  std::uint64_t last_id = 0;
};

Reporter::Reporter() : subscribers_(std::make_shared<Subscribers>()) {}

Reporter::Subscription Reporter::subscribe(Callback callback) {
  const std::scoped_lock lock(subscribers_->mutex);
  const std::uint64_t id = ++subscribers_->last_id;
  subscribers_->callbacks[id] = std::make_shared<Callback>(std::move(callback));
  return {subscribers_.get(), [subscribers = subscribers_, id](void* /*unowned*/) {
            const std::scoped_lock ending(subscribers->mutex);
            // Remove the callback before destroying it, since it may own another subscription.
            const auto ended = subscribers->callbacks.extract(id);
          }};
}

void Reporter::publish(const Event& event) noexcept {
  const std::scoped_lock lock(subscribers_->mutex);
  const auto& callbacks = subscribers_->callbacks;
  const std::uint64_t last_id = subscribers_->last_id;
  for (auto next = callbacks.begin(); next != callbacks.end() && next->first <= last_id;) {
    const std::uint64_t id = next->first;
    try {
      const std::shared_ptr<Callback> alive_until_it_returns = next->second;
      (*alive_until_it_returns)(event);
    } catch (...) {
      ++counters_.failed_deliveries;
    }
    next = callbacks.upper_bound(id);
  }
}

Reporter::Callback json_lines(const std::filesystem::path& file) {
  open_log(file);
  return [file = std::filesystem::absolute(file), lines = LineWriter()](
             const Event& event) mutable { lines.write(open_log(file).get(), event); };
}

Reporter::Callback json_lines(int fd) {
  return [fd, lines = LineWriter()](const Event& event) mutable { lines.write(fd, event); };
}

}  // namespace cufault::recovery
