#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace cufault::recovery {

/// Writes a log for a thread that must not block, and so drops bytes that do not fit in time. After
/// the reader has stalled, writes do not wait again until one succeeds.
class LossyWriter {
 public:
  explicit LossyWriter(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  /// Returns the number of bytes written. A regular file gets them in one write.
  std::size_t write(int fd, std::string_view bytes);

 private:
  std::chrono::milliseconds timeout_;
  bool is_stalled_ = false;
};

}  // namespace cufault::recovery
