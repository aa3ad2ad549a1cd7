#include "neighbour.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <utility>

namespace cufault::faults {
namespace {

/// Nothing may be thrown past here, or two processes would go on with the case.
int exit_status_of(const std::function<void()>& work) noexcept {
  try {
    work();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "the neighbour: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace

bool Link::has_news() const {
  pollfd wait{socket_.get(), POLLIN, 0};
  return poll(&wait, 1, 0) > 0;
}

void Link::send_bytes(const void* bytes, std::size_t size) const {
  ::send(socket_.get(), bytes, size, MSG_NOSIGNAL);  // A failure shows at the next receive.
}

void Link::receive_bytes(void* bytes, std::size_t size) const {
  if (std::cmp_not_equal(recv(socket_.get(), bytes, size, 0), size)) {
    throw std::runtime_error("the other process ended without an answer");
  }
}

Neighbour::Neighbour(const std::function<void(const Link&)>& work) {
  std::array<int, 2> ends{};
  or_throw(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  link_ = Link(ends[0]);
  const Link far_end(ends[1]);
  process_ = or_throw(fork(), "fork");
  if (process_ == 0) {
    link_ = Link();
    std::exit(exit_status_of([&] { work(far_end); }));  // NOLINT(concurrency-mt-unsafe)
  }
}

Neighbour::~Neighbour() {
  link_ = Link();
  waitpid(process_, nullptr, 0);
}

}  // namespace cufault::faults
