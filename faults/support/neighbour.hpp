#pragma once

#include <sys/types.h>

#include <functional>
#include <type_traits>

#include <cufault/system/descriptor.hpp>

namespace cufault::faults {

/// One end of a socket between two processes.
class Link {
 public:
  Link() = default;
  explicit Link(int socket) : socket_(socket) {}

  template <class T>
  void send(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    send_bytes(&value, sizeof value);
  }

  /// Throws if the other process has ended without sending.
  template <class T>
  [[nodiscard]] T receive() const {
    T value{};
    receive_bytes(&value, sizeof value);
    return value;
  }

  /// Whether receive() would return or throw at once.
  [[nodiscard]] bool has_news() const;

 private:
  void send_bytes(const void* bytes, std::size_t size) const;
  void receive_bytes(void* bytes, std::size_t size) const;

  Descriptor socket_;
};

/// A second process, which runs `work` and then exits as a program would. Make it before this
/// process starts CUDA, or it could not start its own.
class Neighbour {
 public:
  explicit Neighbour(const std::function<void(const Link&)>& work);
  Neighbour(const Neighbour&) = delete;
  Neighbour(Neighbour&&) = delete;
  Neighbour& operator=(const Neighbour&) = delete;
  Neighbour& operator=(Neighbour&&) = delete;
  /// Closes the link, and waits for the process.
  ~Neighbour();

  [[nodiscard]] const Link& link() const { return link_; }

 private:
  Link link_;
  pid_t process_ = 0;
};

}  // namespace cufault::faults
