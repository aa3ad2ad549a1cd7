#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cufault {

/// A child process sent a reply that this cufault cannot parse.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One line of the protocol: a kind, then tab-separated `key=value` fields. A key may repeat.
/// The format is not JSON so that a suite links nothing but the CUDA runtime.
struct Message {
  std::string kind{};
  std::vector<std::pair<std::string, std::string>> fields{};

  bool operator==(const Message&) const = default;
};

/// The line, with its newline.
std::string encode(const Message& message);

/// Reads a line without its newline. Throws ProtocolError.
Message decode_message(std::string_view line);

}  // namespace cufault
