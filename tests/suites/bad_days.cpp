// Children that misbehave. None needs a GPU. A case's family is the verdict that it must get.

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>

#include <cufault/suite.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>

#include "host_case.hpp"

namespace cufault::test {
namespace {

/// Long enough to pass for a hang, but it ends by itself if the harness fails to end it.
void hang() { std::this_thread::sleep_for(std::chrono::minutes(2)); }

/// Lets a test know that this process has come as far as it will.
void announce() { std::ofstream("started", std::ios::app) << getpid() << '\n'; }

void print_gigabyte(char filler) {
  const std::string megabyte(1'000'000, filler);
  for (int count = 0; count < 1000; ++count) {
    write_all(STDOUT_FILENO, megabyte);
  }
}

/// Returns once a descendant, which keeps this process's pipes open, has started to hang.
void leave_descendant(bool own_session) {
  if (fork() == 0) {
    if (own_session && (setsid() < 0 || fork() != 0)) {
      std::_Exit(0);
    }
    std::signal(SIGTERM, SIG_IGN);
    announce();
    hang();
    std::_Exit(0);
  }
  while (!std::ifstream("started")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

CUFAULT_CASE(segfault, host_case("crash/segfault")) {
  trial.call("first", [] {});
  std::puts("last words");
  trial.call("second", [] { std::raise(SIGSEGV); });
}

CUFAULT_CASE(aborts, host_case("crash/abort")) { std::abort(); }

CUFAULT_CASE(exits_early, host_case("crash/exit_0")) { std::_Exit(0); }

CUFAULT_CASE(exits_with_error, host_case("crash/exit_3")) { std::_Exit(3); }

CUFAULT_CASE(dies_on_the_way_out, host_case("crash/at_exit")) {
  std::atexit(std::abort);
  return_status(trial);
}

CUFAULT_CASE(throws_an_int, host_case("crash/foreign_exception")) { throw 42; }

CUFAULT_CASE(control_crashes, host_case("control_failed/crash")) {
  return_status(trial);
  std::abort();
}

CUFAULT_CASE(hangs, host_case("timeout/hang")) {
  announce();
  hang();
}

CUFAULT_CASE(ignores_sigterm, host_case("timeout/ignores_sigterm")) {
  std::signal(SIGTERM, SIG_IGN);
  announce();
  hang();
}

CUFAULT_CASE(stops_itself, host_case("timeout/stopped")) { std::raise(SIGSTOP); }

CUFAULT_CASE(hangs_with_family, host_case("timeout/with_daemon")) {
  leave_descendant(/*own_session=*/true);
  hang();
}

CUFAULT_CASE(prints_for_ever, host_case("timeout/endless_output")) {
  for (int count = 0; count < 100; ++count) {
    print_gigabyte('y');
  }
}

CUFAULT_CASE(hangs_in_launch, host_case("halt/hang_with_work_pending")) { trial.launch(hang); }

CUFAULT_CASE(grandchild, host_case("pass/grandchild_holds_pipe")) {
  leave_descendant(/*own_session=*/false);
  return_status(trial);
}

CUFAULT_CASE(daemon, host_case("pass/daemon_holds_pipe")) {
  leave_descendant(/*own_session=*/true);
  return_status(trial);
}

CUFAULT_CASE(one_long_line, host_case("pass/gigabyte_line")) {
  if (trial.faulty()) {
    print_gigabyte('x');
  }
  return_status(trial);
}

CUFAULT_CASE(many_lines, host_case("pass/gigabyte_of_newlines")) {
  if (trial.faulty()) {
    print_gigabyte('\n');
  }
  return_status(trial);
}

CUFAULT_CASE(invalid_utf8, host_case("missed/invalid_utf8")) {
  using namespace std::string_view_literals;
  write_all(STDERR_FILENO, "caf\xC3\xA9 \xFF\xC3( \0 \x1B[2J ]]> <b>\n"sv);
}

/// As a case does that fetches its data, and lets the error through.
CUFAULT_CASE(throws_secret, host_case("wrong_error/throws_secret")) {
  const std::string token = own_environment()["HF_TOKEN"];
  trial.call("download", [&] {
    if (trial.faulty()) {
      std::puts(token.c_str());
      throw std::runtime_error("the server rejected " + token);
    }
  });
}

CUFAULT_CASE(expects_secret, [] {
  const std::string token = own_environment()["HF_TOKEN"];
  CaseInfo info = host_case("pass/expects_secret", {.point = Point::call, .exception = "key=1"});
  info.environment = {{"DATA_LOGIN", "me:" + token}};
  return info;
}()) {
  trial.call("parse", [&] {
    if (trial.faulty()) {
      throw std::runtime_error("bad key=1");
    }
  });
}

CUFAULT_CASE(garbles_channel, host_case("harness_error/garbled_channel")) {
  write_all(channel_fd, "step\tpoint=nowhere\n");
  return_status(trial);
}

CUFAULT_CASE(floods_channel, host_case("harness_error/flooded_channel")) {
  for (int count = 0; count < 100'000; ++count) {
    trial.call("again", [] {});
  }
}

}  // namespace cufault::test
