#include "lossy_writer.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <climits>

namespace cufault::recovery {
namespace {

bool is_regular_file(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

std::size_t LossyWriter::write(int fd, std::string_view bytes) {
  // A pipe that has room takes PIPE_BUF bytes without blocking.
  const std::size_t most = is_regular_file(fd) ? bytes.size() : PIPE_BUF;
  std::size_t done = 0;
  while (done < bytes.size() && wait_for_room(fd)) {
    const std::string_view piece = bytes.substr(done, most);
    const ssize_t written = ::write(fd, piece.data(), piece.size());
    if (written > 0) {
      done += static_cast<std::size_t>(written);
    } else if (written == 0 || errno != EINTR) {
      break;
    }
  }
  return done;
}

bool LossyWriter::wait_for_room(int fd) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = is_stalled_ ? Clock::now() : Clock::now() + patience_;
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd room{fd, POLLOUT, 0};
    const int ready = poll(&room, 1, std::max(0, static_cast<int>(left.count())));
    if (ready >= 0 || errno != EINTR) {
      is_stalled_ = ready <= 0;
      return !is_stalled_;
    }
  }
}

}  // namespace cufault::recovery
