// A write that blocks fails these by hanging.

#include "lossy_writer.hpp"

#include <pty.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <latch>
#include <string>
#include <thread>

#include <climits>
#include <gtest/gtest.h>

#include <cufault/system/descriptor.hpp>

namespace cufault::recovery {
namespace {

/// Returns how many bytes it took.
std::size_t write_until_stalled(int fd, std::size_t line_size) {
  const std::string line = std::string(line_size - 1, 'x') + '\n';
  LossyWriter writer(std::chrono::milliseconds(1));
  std::size_t total = 0;
  for (std::size_t written = line.size(); written == line.size(); total += written) {
    written = writer.write(fd, line);
  }
  return total;
}

std::size_t unread_in(int fd) {
  int count = 0;
  ioctl(fd, FIONREAD, &count);
  return static_cast<std::size_t>(count);
}

TEST(LossyWriter, GivesUpOnATerminalThatNobodyReads) {
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  const std::array owned{Descriptor(screen), Descriptor(terminal)};
  EXPECT_GT(write_until_stalled(terminal, 700), 0U);
}

TEST(LossyWriter, GivesUpOnASocketThatNobodyReads) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const std::array owned{Descriptor(ends[0]), Descriptor(ends[1])};
  LossyWriter writer(std::chrono::milliseconds(1));
  const std::string more_than_fits(std::size_t{1} << 24U, 'x');
  const std::size_t written = writer.write(ends[1], more_than_fits);
  EXPECT_LT(written, more_than_fits.size());
  EXPECT_EQ(written, unread_in(ends[0]));
}

TEST(LossyWriter, DoesNotWaitForRoomThatAnotherWriterTook) {
  for (int round = 0; round < 100; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const std::array owned{Descriptor(ends[0]), Descriptor(ends[1])};
    std::atomic<std::size_t> written{0};
    std::latch both_run(2);
    const auto fill = [&] {
      both_run.arrive_and_wait();
      written += write_until_stalled(ends[1], PIPE_BUF);
    };
    {
      const std::array threads{std::jthread(fill), std::jthread(fill)};
    }
    ASSERT_EQ(written, unread_in(ends[0]));
  }
}

}  // namespace
}  // namespace cufault::recovery
