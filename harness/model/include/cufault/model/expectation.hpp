#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/errors/device_assert.hpp>
#include <cufault/model/failed_check.hpp>
#include <cufault/model/finding.hpp>

namespace cufault {

/// Where a mistake shows.
enum class Point {
  init,    ///< While CUDA starts.
  call,    ///< In what an API call returns.
  launch,  ///< In the last error, read straight after a launch.
  sync,    ///< When the host waits for the GPU.
  result,  ///< Every call succeeds, and only a check of the output shows it.
  none,    ///< Nothing shows it; the case must produce evidence of the damage.
};

constexpr auto names_of(Point /*tag*/) {
  return std::to_array<std::string_view>({"init", "call", "launch", "sync", "result", "none"});
}

/// Whether every call succeeds when a mistake shows at this point.
constexpr bool is_silent(Point point) { return point == Point::result || point == Point::none; }

/// What a mistake should cause.
struct Expectation {
  int error = 0;  ///< A cudaError_t or a CUresult.
  Point point = Point::none;
  bool sticky = false;  ///< Whether the process has lost the use of CUDA afterwards.

  /// The step that fails. Left out, it is the first step at `point`.
  std::string step{};
  /// Opens a window: the error may come at any step from this one up to `step`.
  std::string earliest{};
  /// The launch step whose kernel faults, which is where a blocking launch reports it. Left out,
  /// it is the first launch.
  std::string launched_at{};

  /// Must match the first device assert that the process prints.
  std::optional<DeviceAssert> assertion{};
  /// The check that fails. Beside an `error`, it says that the kernel takes Trial::checks(): hard,
  /// it gives that error, and under the `soft` detector this report, at the first sync.
  std::optional<FailedCheck> check{};
  /// Part of the message of an exception that the step throws.
  std::string exception{};
  /// A library's own status code, which the step returns.
  std::optional<int> status{};

  /// What the detector's tool reports. Left out, it may only repeat the error of a failed step.
  std::optional<Finding> finding{};
  /// The detector changes the timing so that the mistake does no harm, and every step succeeds.
  bool masked = false;

  /// For behaviour that NVIDIA does not document: the compute capabilities, as 90 for 9.0, where
  /// it was seen. On other GPUs a different outcome is `unconfirmed` rather than a failure.
  std::vector<int> observed_on{};
  /// For a case that has never run, for want of the hardware. A different outcome is `unconfirmed`
  /// on every GPU.
  bool untried = false;

  bool operator==(const Expectation&) const = default;
};

}  // namespace cufault
