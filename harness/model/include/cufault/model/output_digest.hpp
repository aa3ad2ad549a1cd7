#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/errors/device_assert.hpp>

namespace cufault {

/// The parts of a child's output that a record keeps.
struct OutputDigest {
  std::optional<DeviceAssert> assertion{};  ///< The first.
  std::vector<std::string> driver_log{};    ///< The first lines that CUDA_LOG_FILE produced.
  std::string tail{};                       ///< The end of the rest, as raw bytes.
  std::uint64_t bytes = 0;
};

/// Digests output as it arrives, in constant memory.
class OutputDigester {
 public:
  static constexpr std::size_t tail_bytes = 4096;
  static constexpr std::size_t max_line_bytes = 16384;
  static constexpr std::size_t driver_lines = 4;

  void feed(std::string_view chunk);

  OutputDigest finish() &&;

 private:
  void scan(std::string_view lines);

  OutputDigest digest_;
  std::string open_line_;
};

}  // namespace cufault
