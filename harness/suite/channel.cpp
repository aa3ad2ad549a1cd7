#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include <cufault/base/number.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/suite/detail/channel.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::detail {
namespace {

/// Claims the channel, so that no program that the case starts can write to it.
int take_channel() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing else in the harness touches the environment.
  const char* const text = std::getenv(protocol::channel_variable);
  const std::optional<int> fd = parse_number(text == nullptr ? "" : text);
  unsetenv(protocol::channel_variable);
  // NOLINTEND(concurrency-mt-unsafe)
  return fd && fcntl(*fd, F_SETFD, FD_CLOEXEC) == 0 ? *fd : STDERR_FILENO;
}

}  // namespace

Channel::Channel() : fd_(take_channel()) {
  // Into a pipe, standard output would be fully buffered, and a crash would lose its last words.
  std::fflush(stdout);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  send(protocol::hello());
}

void Channel::send(std::string_view lines) const {
  write_all(fd_, lines);  // If this fails the harness is gone, and this process is being killed.
}

}  // namespace cufault::detail
