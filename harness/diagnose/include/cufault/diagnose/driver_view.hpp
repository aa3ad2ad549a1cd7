#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/model/case_info.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault {

enum class ComputeMode { shared, exclusive, prohibited };

constexpr auto names_of(ComputeMode /*tag*/) {
  return std::to_array<std::string_view>({"shared", "exclusive", "prohibited"});
}

struct VisibleGpu {
  std::string name{};
  int capability = 0;  ///< As 90 for 9.0.
  std::string uuid{};
  std::string pci{};  ///< As "0000:3B:00.0".
  std::uint64_t memory = 0;
  ComputeMode mode = ComputeMode::shared;

  bool operator==(const VisibleGpu&) const = default;
};

/// Whether kernels on the GPU `from` may use the memory of the GPU `to`.
struct PeerAccess {
  std::size_t from = 0;
  std::size_t to = 0;
  std::optional<bool> possible{};  ///< Nothing if the driver would not say.

  bool operator==(const PeerAccess&) const = default;
};

/// How far a process gets with the driver.
enum class DriverState {
  missing,     ///< The loader finds no libcuda.so.1.
  unloadable,  ///< It finds one that is damaged, or is no driver.
  stub,
  no_device,
  failed,      ///< With `error`.
  unanswered,  ///< The process crashed or hung.
  ready,
};

constexpr auto names_of(DriverState /*tag*/) {
  return std::to_array<std::string_view>(
      {"missing", "unloadable", "stub", "no_device", "failed", "unanswered", "ready"});
}

/// What a new process with this one's environment gets from libcuda.so.1.
struct DriverView {
  std::optional<std::string> trouble{};  ///< Why there are no GPUs to list, in a few words.
  int driver_version = 0;  ///< The newest CUDA that it supports, as 13000; 0 without a driver.
  std::vector<VisibleGpu> gpus{};
  std::vector<PeerAccess> peers{};
  DriverState state = DriverState::ready;
  int error = 0;
  std::string found_as{};  ///< The library's path as the loader found it.
  std::string libcuda{};   ///< The same with links followed.

  bool operator==(const DriverView&) const = default;
};

/// Without persistence mode, a node of many GPUs takes tens of seconds to start them.
inline constexpr Seconds usual_driver_timeout{60};

/// Asks in a child process, since a broken driver may crash or hang. It makes no context, and goes
/// round MPS, whose daemon would start a server for it. Throws if the probe is not installed.
DriverView ask_driver(const StopFlag& stop);
DriverView ask_driver(const Variables& environment, Seconds timeout, const StopFlag& stop);

}  // namespace cufault
