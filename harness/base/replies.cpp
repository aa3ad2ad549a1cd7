#include <utility>

#include <cufault/base/replies.hpp>

namespace cufault::protocol {
namespace {

constexpr std::size_t max_message_bytes = std::size_t{1} << 20U;

void check_hello(const Message& message) {
  const int suite_version = message.kind == "hello" ? read<int>(message, only("protocol")) : 0;
  if (suite_version < 1) {
    throw ProtocolError("the reply does not start with a cufault greeting");
  }
  if (suite_version > version) {
    throw ProtocolError(concat("the suite speaks protocol ", suite_version,
                               ", and this cufault only up to ", version, ": upgrade cufault"));
  }
}

}  // namespace

std::string hello() { return write("hello", version, only("protocol")); }

void for_each_message(std::string_view reply, const std::function<void(const Message&)>& visit) {
  bool greeted = false;
  while (const auto line = take_until(reply, "\n")) {
    if (line->size() > max_message_bytes) {
      throw ProtocolError("a message is longer than 1 MiB");
    }
    const Message message = decode_message(*line);
    if (std::exchange(greeted, true)) {
      visit(message);
    } else {
      check_hello(message);
    }
  }
}

void for_each_listed(std::string_view reply, std::string_view things,
                     const std::function<void(const Message&)>& visit) {
  bool is_complete = false;
  for_each_message(reply, [&](const Message& message) {
    if (message.kind == "listed") {
      is_complete = true;
    } else {
      visit(message);
    }
  });
  if (!is_complete) {
    throw ProtocolError(concat("the list of ", things, " stops short"));
  }
}

}  // namespace cufault::protocol
