#include "workers/worker_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <limits>
#include <utility>

#include <cufault/base/text.hpp>

#include "lossy_writer.hpp"

namespace cufault::recovery {
namespace {

bool send_all(int socket, std::string_view bytes, Instant deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
      continue;
    }
    const Seconds left = deadline - std::chrono::steady_clock::now();
    if ((errno != EAGAIN && errno != EINTR) || left <= Seconds(0)) {
      return false;
    }
    pollfd room{socket, POLLOUT, 0};
    poll(&room, 1, static_cast<int>(left.count() * 1000) + 1);
  }
  return true;
}

}  // namespace

WorkerProcess::WorkerProcess(ProcessSpec spec, Listeners listeners) {
  // A socket, because a write to a dead worker's pipe would raise SIGPIPE in the user's process.
  std::array<int, 2> ends{};
  or_throw(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  requests_ = Descriptor(ends[0]);
  listener_ = std::thread(&WorkerProcess::listen, this, std::move(spec), Descriptor(ends[1]),
                          std::move(listeners));
}

WorkerProcess::~WorkerProcess() {
  stop();
  join();
}

void WorkerProcess::send(FrameKind kind, std::string_view payload, Instant deadline) const {
  if (send_all(requests_.get(), frame_header({.kind = kind}, payload.size()), deadline)) {
    send_all(requests_.get(), payload, deadline);
  }
}

void WorkerProcess::dismiss() const { shutdown(requests_.get(), SHUT_WR); }

void WorkerProcess::join() {
  if (listener_.joinable()) {
    listener_.join();
  }
}

bool WorkerProcess::is_still_running() {
  if (unreaped_reaper_ != 0 && waitpid(unreaped_reaper_, nullptr, WNOHANG) != 0) {
    unreaped_reaper_ = 0;
  }
  return unreaped_reaper_ != 0;
}

void WorkerProcess::listen(ProcessSpec spec, Descriptor input, const Listeners& listeners) {
  FrameReader reader;
  std::string failure;
  spec.input = input.get();
  spec.timeout = Seconds(std::numeric_limits<double>::infinity());
  LossyWriter output(std::chrono::milliseconds(100));  // This thread also reads the replies.
  spec.on_output = [&](std::string_view bytes) { output.write(STDERR_FILENO, bytes); };
  spec.on_channel = [&](std::string_view bytes) {
    try {
      while (failure.empty() && !bytes.empty()) {
        if (auto frame = reader.read(bytes)) {
          listeners.on_frame(std::move(*frame));
        }
      }
    } catch (const std::exception& error) {
      failure = concat("was stopped: ", error.what());
      stop();
    }
  };

  std::string end;
  try {
    const ProcessEnd process_end = run_process(spec, stop_);
    unreaped_reaper_ = process_end.reaper;
    end = describe(process_end);
  } catch (const std::exception& error) {
    end = concat("could not start: ", error.what());
  }
  input.reset();  // This ends a send() that is blocked.
  listeners.on_end(failure.empty() ? end : failure);
}

}  // namespace cufault::recovery
