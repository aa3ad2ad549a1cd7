#include "workers/frame.hpp"

#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <cufault/base/message.hpp>
#include <cufault/base/text.hpp>
#include <cufault/recovery/supervisor.hpp>

namespace cufault::recovery {
namespace {

/// The digit is the protocol's version: an upgrade may replace the program under a supervisor.
constexpr std::array<char, 6> magic{'c', 'u', 'f', 'w', 'k', '1'};

struct Header {
  std::array<char, 6> magic;
  std::uint8_t kind;
  std::uint8_t error_class;
  std::uint64_t calls;
  std::uint64_t payload_bytes;
};
static_assert(std::has_unique_object_representations_v<Header>, "padding would be sent");

/// Moves bytes until `to` has `size`, and returns whether it has.
bool fill(std::string& to, std::size_t size, std::string_view& from) {
  const std::string_view piece = from.substr(0, size - to.size());
  to += piece;
  from.remove_prefix(piece.size());
  return to.size() == size;
}

Header decode(const std::string& bytes) {
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != magic || header.kind > static_cast<int>(FrameKind::failed) ||
      header.error_class >= names_of(ErrorClass{}).size() ||
      header.payload_bytes > max_batch_bytes) {
    throw ProtocolError("the other process does not speak this version of the workers' protocol");
  }
  return header;
}

}  // namespace

void require_fit(std::string_view what, std::string_view payload) {
  if (payload.size() > max_batch_bytes) {
    throw std::length_error(
        concat(what, " has ", payload.size(), " bytes, and the limit is ", max_batch_bytes));
  }
}

std::string frame_header(const Frame& frame, std::size_t payload_bytes) {
  const Header header{magic, static_cast<std::uint8_t>(frame.kind),
                      static_cast<std::uint8_t>(frame.error_class), frame.calls, payload_bytes};
  std::string bytes(sizeof header, '\0');
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

std::optional<Frame> FrameReader::read(std::string_view& bytes) {
  if (header_.size() < sizeof(Header)) {
    if (!fill(header_, sizeof(Header), bytes)) {
      return std::nullopt;
    }
    const Header header = decode(header_);
    frame_ = {static_cast<FrameKind>(header.kind), static_cast<ErrorClass>(header.error_class),
              header.calls};
    payload_bytes_ = header.payload_bytes;
  }
  if (!fill(frame_.payload, payload_bytes_, bytes)) {
    return std::nullopt;
  }
  header_.clear();
  return std::exchange(frame_, {});
}

}  // namespace cufault::recovery
