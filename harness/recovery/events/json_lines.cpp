#include <fcntl.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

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

Reporter::Callback json_lines(const std::filesystem::path& file) {
  open_log(file);
  return [file = std::filesystem::absolute(file), lines = LineWriter()](
             const Event& event) mutable { lines.write(open_log(file).get(), event); };
}

Reporter::Callback json_lines(int fd) {
  return [fd, lines = LineWriter()](const Event& event) mutable { lines.write(fd, event); };
}

}  // namespace cufault::recovery
