#include <utility>

#include <cufault/base/replies.hpp>

namespace cufault::protocol {
namespace {

constexpr std::size_t longest_message = std::size_t{1} << 20U;

void check_hello(const Message& message) {
  const int spoken = message.kind == "hello" ? read<int>(message, only("protocol")) : 0;
  if (spoken < 1) {
    throw ProtocolError("the reply does not start with a cufault greeting");
  }
  if (spoken > version) {
    throw ProtocolError(concat("the suite speaks protocol ", spoken,
                               ", and this cufault only up to ", version, ": upgrade cufault"));
  }
}

}  // namespace

std::string hello() { return write("hello", version, only("protocol")); }

void for_each_message(std::string_view reply, const std::function<void(const Message&)>& visit) {
  bool greeted = false;
  for (std::size_t end = reply.find('\n'); end != std::string_view::npos; end = reply.find('\n')) {
    if (end > longest_message) {
      throw ProtocolError("a message is longer than 1 MiB");
    }
    const Message message = decode_message(reply.substr(0, end));
    reply.remove_prefix(end + 1);
    if (std::exchange(greeted, true)) {
      visit(message);
    } else {
      check_hello(message);
    }
  }
}

void for_each_listed(std::string_view reply, std::string_view things,
                     const std::function<void(const Message&)>& visit) {
  bool whole = false;
  for_each_message(reply, [&](const Message& message) {
    if (message.kind == "listed") {
      whole = true;
    } else {
      visit(message);
    }
  });
  if (!whole) {
    throw ProtocolError(concat("the list of ", things, " stops short"));
  }
}

}  // namespace cufault::protocol
