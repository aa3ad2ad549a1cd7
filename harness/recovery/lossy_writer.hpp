#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace cufault::recovery {

/// Writes a log for a thread that has other work to do, and so drops what finds no room in time.
/// Once the reader has stalled, it waits no more until there is room again.
class LossyWriter {
 public:
  explicit LossyWriter(std::chrono::milliseconds patience) : patience_(patience) {}

  /// Returns how many were written. A regular file gets them in one write.
  std::size_t write(int fd, std::string_view bytes);

 private:
  std::chrono::milliseconds patience_;
  bool is_stalled_ = false;
};

}  // namespace cufault::recovery
