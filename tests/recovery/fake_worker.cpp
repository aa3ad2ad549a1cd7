// A worker over the fake runtime. A batch is a step, and any other batch is echoed. A step that
// follows "once " is taken only by the first worker to get it, and later ones give their pid.
//
//   pid, crash, hang, throw, garble     as named; garble writes to the supervisor's channel
//   reaper                              the pid of its parent
//   flood                               writes more than a pipe holds to standard error
//   hog STEP                            that step, in memory that fits only once and is never freed
//   child_is_worker                     whether a child of this worker is taken for a worker too
//   dump [and go on]                    what the driver does at a fault if asked for a core dump
//   call CODE                           an operation that returns it
//   unchecked CODE                      a last error that nothing reads
//   fault CODE                          a kernel's fault, which the handler does not wait for
//   swallow CODE                        that fault, waited for and caught
//
// Its argument is a folder, whose file `start` is a step to take at the start, and `probe` in a
// probe. With `--snapshot FOLDER CODE` it is no worker: it keeps some arrays, and meets that error.

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

#include <cufault/recovery.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>

#include "fake_runtime.hpp"

namespace {

using namespace cufault;
using namespace cufault::recovery;
using test::runtime;

cudaError_t code_in(const std::string& step) {
  return static_cast<cudaError_t>(std::stoi(step.substr(step.find(' ') + 1)));
}

std::string dump_core(const std::string& step) {
  const std::string file = own_environment()["CUDA_COREDUMP_FILE"];
  if (file.empty()) {
    return "not asked to";
  }
  std::ofstream(file) << "dump";
  if (step == "dump") {
    kill(getpid(), SIGKILL);
  }
  return step;
}

bool take_all_memory() {
  static const Descriptor memory(open("memory", O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  // As slow to end as a context is, and so slower than all of the ladder's retries.
  static const std::shared_ptr<void> teardown(
      nullptr, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(300)); });
  return flock(memory.get(), LOCK_EX | LOCK_NB) == 0;
}

std::string take(std::string step, WatchedStream& stream) {
  if (step.starts_with("hog ")) {
    step = take_all_memory() ? step.substr(4) : "call 2";
  }
  if (step.starts_with("once ")) {
    step = std::filesystem::create_directory(step) ? step.substr(5) : "pid";
  }
  if (step == "crash") {
    kill(getpid(), SIGKILL);
  } else if (step == "hang") {
    std::this_thread::sleep_for(std::chrono::minutes(5));
  } else if (step == "throw") {
    throw std::invalid_argument("bad\nbatch");
  } else if (step == "garble") {
    write_all(channel_fd, std::string(100, '?'));
  } else if (step == "flood") {
    write_all(STDERR_FILENO, std::string(1'000'000, '!'));
  } else if (step == "reaper") {
    return std::to_string(getppid());
  } else if (step == "child_is_worker") {
    return own_environment().contains("CUFAULT_WORKER") || !is_worker() ? "confused" : "clear";
  } else if (step.starts_with("dump")) {
    return dump_core(step);
  } else if (step.starts_with("call ")) {
    stream.run("call", [&] { return test::refuse(code_in(step)); });
  } else if (step.starts_with("unchecked ")) {
    test::refuse(code_in(step));
  } else if (step.starts_with("fault ") || step.starts_with("swallow ")) {
    stream.run("kernel", [&] { runtime().queued_fault = code_in(step); });
  }
  if (step.starts_with("swallow ")) {
    try {
      stream.sync();
    } catch (const Error&) {
      return "a result that cannot be trusted";
    }
  }
  return step == "pid" ? std::to_string(getpid()) : step;
}

std::string step_in(const char* file) {
  std::string step;
  std::getline(std::ifstream(file), step);
  return step;
}

Worker start(Monitor& monitor) {
  const auto stream = std::make_shared<WatchedStream>(monitor, test::stream_with_id(7));
  take(step_in("start"), *stream);
  Worker worker{.answer = [=](std::string_view step) { return take(std::string(step), *stream); }};
  if (std::filesystem::exists("probe")) {
    worker.probe = [=] { take(step_in("probe"), *stream); };
  }
  return worker;
}

void meet_an_error(const std::string& folder, cudaError_t code) {
  Reporter reporter;
  const auto log = reporter.subscribe(json_lines(STDOUT_FILENO));
  Monitor monitor(reporter, {.snapshots = {.folder = folder, .deadline = Seconds(60)}});
  WatchedStream stream(monitor, test::stream_with_id(7));
  const std::array<float, 6> matrix{0.5, 1, 2, 3, 4, -5};
  const std::array<std::int64_t, 2> labels{-1, 1LL << 40U};
  const std::array<bool, 2> mask{true, false};
  const std::uint16_t half_one = 0x3C00;
  const std::array kept{
      stream.keep("matrix", matrix.data(), {2, 3}), stream.keep("labels", labels.data(), {2}),
      stream.keep("mask", mask.data(), {2}), stream.keep("scalar", &half_one, "f2", {}),
      stream.keep("empty", matrix.data(), {0, 3})};
  stream.run("a \"name\"\n\xff", [] {});
  stream.run("last", [&] { return code; });
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 3 && arguments[0] == "--snapshot") {
    meet_an_error(arguments[1], code_in(arguments[2]));
    return 0;
  }
  std::filesystem::current_path(arguments.at(0));
  if (step_in("start") == "supervise") {
    Reporter reporter;
    const Supervisor supervisor(reporter);
  }
  return serve(start);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
