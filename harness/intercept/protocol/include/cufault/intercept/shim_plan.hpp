#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>

// What cufault asks of the shim, the library that stands in for the driver in a user's program.

namespace cufault {

/// The files of one run. They share a folder, which the shim knows as the one it was loaded from.
namespace shim_file {
inline constexpr const char* shim = "libcuda.so.1";            ///< A link, as is the next.
inline constexpr const char* driver = "libcufault-driver.so";  ///< The name that the shim needs.
inline constexpr const char* plan = "plan";
inline constexpr const char* log = "log";
inline constexpr const char* counters = "counters";
}  // namespace shim_file

/// The end of each allocation that touches an unmapped page.
enum class FenceSide { end, start };

constexpr auto names_of(FenceSide /*tag*/) {
  return std::to_array<std::string_view>({"end", "start"});
}

struct FenceSettings {
  /// cudaMalloc promises 256, but gives 512, and a texture needs that.
  static constexpr int usual_alignment = 512;
  /// How much slack is filled and checked on each side, and so the largest alignment.
  static constexpr int band_bytes = 4096;

  FenceSide side = FenceSide::end;
  int alignment = usual_alignment;
  bool blocking = false;
  /// The device memory that whole pages may waste. Left out, a quarter of what is free.
  std::optional<std::uint64_t> max_extra_bytes{};
  std::vector<std::uint64_t> excepted_sites{};  ///< Their allocations get no fence.

  bool operator==(const FenceSettings&) const = default;
};

struct ShimPlan {
  std::vector<std::string> rules{};
  bool lists_sites = false;
  /// When a process that is still there should see whether its GPU is busy, in nanoseconds of
  /// std::chrono::steady_clock, which all processes share.
  std::optional<std::int64_t> probe_at{};
  std::optional<FenceSettings> fence{};

  bool operator==(const ShimPlan&) const = default;
};

std::string write_plan(const ShimPlan& plan);

/// Throws ProtocolError.
ShimPlan read_plan(std::string_view text);

}  // namespace cufault
