#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace cufault {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  /// -1 when there is none, which poll() ignores.
  [[nodiscard]] int get() const noexcept { return fd_; }

  void reset() noexcept {
    if (fd_ >= 0) {
      close(std::exchange(fd_, -1));
    }
  }

 private:
  int fd_ = -1;
};

/// Returns what a system call returned, or throws std::system_error with errno if that is negative.
int or_throw(int result, const std::string& what);

/// Writes all of `bytes`. If it cannot, it returns false and leaves the cause in errno.
bool write_all(int fd, std::string_view bytes);

}  // namespace cufault
