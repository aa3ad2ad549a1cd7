#pragma once

#include <string_view>

namespace cufault::detail {

/// A child's line to the harness. Without a harness, as in a debugger, it is standard error.
class Channel {
 public:
  /// Sends the greeting.
  Channel();

  /// Unbuffered, so that a crash loses nothing that was sent.
  void send(std::string_view lines) const;

 private:
  int fd_;
};

}  // namespace cufault::detail
