#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/errors/error_class.hpp>

// What a supervisor and its worker say to each other. Requests come on the worker's standard input,
// and all else goes back on its channel. They share a machine, so numbers are in its byte order.

namespace cufault::recovery {

/// Set in a worker's environment.
inline constexpr const char* worker_variable = "CUFAULT_WORKER";

enum class FrameKind : std::uint8_t {
  // Requests.
  batch,
  probe,
  // From the worker.
  hello,  ///< The payload is the worker's pid.
  event,
  // The worker's reply to a request, or to being started.
  done,
  failed,  ///< The payload is the reason.
};

struct Frame {
  FrameKind kind = FrameKind::done;
  ErrorClass error_class = ErrorClass::transient;  ///< For `failed`.
  std::uint64_t calls = 0;                         ///< The checked calls since the last frame.
  std::string payload{};

  bool operator==(const Frame&) const = default;
};

/// Throws std::length_error if the payload is too large for a frame.
void require_fit(std::string_view what, std::string_view payload);

/// The header for a payload of that size. The payload is sent separately, to avoid a copy.
std::string frame_header(const Frame& frame, std::size_t payload_bytes);

/// Finds frames in bytes that come in any pieces.
class FrameReader {
 public:
  /// Takes from the front of `bytes` until a frame is whole. Throws ProtocolError.
  std::optional<Frame> read(std::string_view& bytes);

 private:
  std::string header_;
  Frame frame_;
  std::size_t payload_bytes_ = 0;
};

}  // namespace cufault::recovery
