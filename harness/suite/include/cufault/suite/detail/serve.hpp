#pragma once

#include <string_view>

#include <cufault/model/request.hpp>

namespace cufault::detail {

/// A child's pipe to the harness. Without a harness, as in a debugger, it is standard error.
class Channel {
 public:
  /// Sends the protocol's hello message.
  Channel();

  /// Unbuffered, so that a crash loses nothing that was sent.
  void send(std::string_view lines) const;

 private:
  int fd_;
};

/// Answers one request of the harness, in this process.
void serve(const Request& request);

}  // namespace cufault::detail
