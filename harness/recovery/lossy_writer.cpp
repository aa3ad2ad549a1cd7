#include "lossy_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include <climits>

#include <cufault/system/descriptor.hpp>

namespace cufault::recovery {
namespace {

using Clock = std::chrono::steady_clock;

/// Writes without blocking, and without setting O_NONBLOCK for all who share the descriptor. poll()
/// alone is not enough: another writer may fill the buffer first, or a terminal's may be small.
class NonblockingOutput {
 public:
  explicit NonblockingOutput(int fd) : fd_(fd) {
    fstat(fd, &status_);
    if (S_ISFIFO(status_.st_mode) || isatty(fd) != 0) {
      const std::string path = "/proc/self/fd/" + std::to_string(fd);
      reopened_ = Descriptor(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    }
  }

  /// As write(2), and 0 if there was no room by the deadline.
  [[nodiscard]] ssize_t write_some(std::string_view bytes, Clock::time_point deadline) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd room{fd_, POLLOUT, 0};
    if (const int ready = poll(&room, 1, std::max(0, static_cast<int>(left.count()))); ready <= 0) {
      return ready;
    }
    if (S_ISSOCK(status_.st_mode)) {
      return send(fd_, bytes.data(), bytes.size(), MSG_DONTWAIT);
    }
    if (reopened_.get() >= 0) {
      return write(reopened_.get(), bytes.data(), bytes.size());
    }
    // Another user's pipe cannot be reopened, but one that has room takes PIPE_BUF bytes.
    const std::size_t limit = S_ISREG(status_.st_mode) ? bytes.size() : PIPE_BUF;
    return write(fd_, bytes.data(), std::min(bytes.size(), limit));
  }

 private:
  int fd_;
  struct stat status_{};
  Descriptor reopened_;
};

}  // namespace

std::size_t LossyWriter::write(int fd, std::string_view bytes) {
  const NonblockingOutput output(fd);
  Clock::time_point deadline = is_stalled_ ? Clock::now() : Clock::now() + timeout_;
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t written = output.write_some(bytes.substr(done), deadline);
    if (written > 0) {
      done += static_cast<std::size_t>(written);
      deadline = Clock::now() + timeout_;
    } else if (written == 0 || (errno != EAGAIN && errno != EINTR) || Clock::now() >= deadline) {
      break;
    }
  }
  is_stalled_ = done < bytes.size();
  return done;
}

}  // namespace cufault::recovery
