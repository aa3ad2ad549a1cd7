#include <fcntl.h>
#include <sys/prctl.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <new>
#include <stdexcept>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/core/buffer.hpp>
#include <cufault/recovery/worker.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/process.hpp>

#include "workers/frame.hpp"

namespace cufault::recovery {
namespace {

/// A worker's end of the protocol.
class SupervisorLink {
 public:
  explicit SupervisorLink(Counters& counters)
      : counters_(&counters), requests_(or_throw(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "dup")) {
    // Keep the handler, and programs that it runs, from reading requests or corrupting replies.
    const Descriptor nothing(or_throw(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
    dup2(nothing.get(), STDIN_FILENO);
    fcntl(channel_fd, F_SETFD, FD_CLOEXEC);
  }

  /// Returns nothing once the supervisor is done with this worker.
  std::optional<Frame> receive() {
    while (true) {
      if (auto frame = reader_.read(unread_)) {
        return frame;
      }
      const ssize_t size = read(requests_.get(), buffer_.data(), buffer_.size());
      if (size > 0) {
        unread_ = {buffer_.data(), static_cast<std::size_t>(size)};
      } else if (size == 0 || errno != EINTR) {
        return std::nullopt;
      }
    }
  }

  /// Any thread may send. If the supervisor is gone, this process is about to be killed.
  void send(Frame frame) {
    const std::scoped_lock lock(sending_);
    const std::uint64_t calls = counters_->calls;
    frame.calls = calls - std::exchange(calls_sent_, calls);
    write_all(channel_fd, frame_header(frame, frame.payload.size()));
    write_all(channel_fd, frame.payload);
  }

 private:
  Counters* counters_;
  Descriptor requests_;
  FrameReader reader_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16U);
  std::string_view unread_;
  std::mutex sending_;
  std::uint64_t calls_sent_ = 0;
};

void fill_and_read_back() {
  constexpr unsigned char pattern = 0xA5;
  Buffer<unsigned char> buffer(4096);
  check(cudaMemsetAsync(buffer.data(), pattern, buffer.bytes(), nullptr), "cudaMemsetAsync");
  if (buffer.to_host(nullptr) != std::vector(buffer.size(), pattern)) {
    throw std::runtime_error("device memory did not keep what was written");
  }
}

/// The reply that says what `work` returned or threw.
Frame reply_to(const std::function<std::string()>& work) {
  const auto failed = [](ErrorClass error_class, std::string_view reason) {
    constexpr std::size_t max_length = 4096;
    return Frame{FrameKind::failed, error_class, 0, one_line(reason.substr(0, max_length))};
  };
  try {
    Frame frame{.kind = FrameKind::done, .payload = work()};
    require_fit("its result", frame.payload);
    return frame;
  } catch (const Error& error) {
    return failed(classify_error(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return failed(ErrorClass::transient, "the host is out of memory");
  } catch (const std::exception& error) {
    return failed(ErrorClass::mistake, error.what());
  } catch (...) {
    return failed(ErrorClass::mistake,
                  "the handler threw an exception that is not a std::exception");
  }
}

/// As reply_to(), once the device has finished what `work` queued, even if that threw.
Frame checked_reply_to(Monitor& monitor, const Named& name,
                       const std::function<std::string()>& work) {
  Frame reply = reply_to([&] {
    try {
      std::string result = work();
      check(cudaGetLastError(), "a call that nothing checked");
      return result;
    } catch (const Error& error) {
      monitor.rethrow(error, name);
    }
  });
  const bool is_done = reply.kind == FrameKind::done;
  if (!is_done && needs_new_process(reply.error_class)) {
    return reply;
  }
  Frame waited = reply_to([&] {
    static_cast<void>(cudaGetLastError());  // This batch's error must not fail the next.
    monitor.sync_device(name);
    return std::string();
  });
  const bool is_worse =
      waited.kind == FrameKind::failed && (is_done || needs_new_process(waited.error_class));
  return is_worse ? std::move(waited) : std::move(reply);
}

}  // namespace

bool is_worker() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only against a thread that sets a variable.
  static const bool is_set = std::getenv(worker_variable) != nullptr;
  return is_set;
}

int serve(const std::function<Worker(Monitor&)>& start, const MonitorOptions& options) {
  if (!is_worker()) {
    throw std::logic_error("cufault::recovery: serve() is for a process that a Supervisor started");
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it only moves pointers, and frees nothing.
  unsetenv(worker_variable);  // A program that the handler runs is not a worker.
  prctl(PR_SET_NAME, program_invocation_short_name);  // Or `top` and Xids would call it "exe".
  Reporter reporter;
  SupervisorLink link(reporter.counters());
  link.send({.kind = FrameKind::hello, .payload = std::to_string(getpid())});
  const auto forwarding = reporter.subscribe([&](const Event& event) {
    link.send({.kind = FrameKind::event, .payload = to_json(event)});
  });

  std::unique_ptr<Monitor> monitor;
  Worker worker;
  const auto probe = [&] {
    worker.probe ? worker.probe() : fill_and_read_back();
    return std::string();
  };
  Frame started = reply_to([&] {
    monitor = std::make_unique<Monitor>(reporter, options);
    return std::string();
  });
  if (monitor) {
    started = checked_reply_to(*monitor, "start", [&] {
      worker = start(*monitor);
      if (!worker.answer) {
        throw std::invalid_argument("the Worker has no `answer`");
      }
      return probe();
    });
  }
  link.send(started);
  if (!monitor || started.kind != FrameKind::done) {
    return EXIT_FAILURE;
  }

  while (const std::optional<Frame> request = link.receive()) {
    link.send(request->kind == FrameKind::probe ? checked_reply_to(*monitor, "probe", probe)
                                                : checked_reply_to(*monitor, "batch", [&] {
                                                    return worker.answer(request->payload);
                                                  }));
  }
  return EXIT_SUCCESS;
}

}  // namespace cufault::recovery
