#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>

namespace cufault {

/// The families of the driver's calls that have call sites.
enum class CallKind { init, alloc, copy, launch, sync, module, peer };

constexpr auto names_of(CallKind /*tag*/) {
  return std::to_array<std::string_view>(
      {"init", "alloc", "copy", "launch", "sync", "module", "peer"});
}

enum class Destination { device, host };

constexpr auto names_of(Destination /*tag*/) {
  return std::to_array<std::string_view>({"device", "host"});
}

/// The shim gives a native frame's module and offset, and the launcher looks up the rest. A Python
/// frame has no module.
struct Frame {
  std::string module{};
  std::uint64_t offset = 0;  ///< The call instruction's offset from the module's base.
  std::string function{};
  std::string file{};
  int line = 0;  ///< 0 without debug information.

  auto operator<=>(const Frame&) const = default;
};

/// A call to the driver, and how the program came to make it.
struct CallSite {
  std::uint64_t id = 0;  ///< The same in every run of the same files.
  CallKind kind = CallKind::alloc;
  std::string function{};  ///< The driver's entry point.
  std::string kernel{};
  std::optional<std::uint64_t> bytes{};
  std::vector<Frame> stack{};  ///< Innermost first, and Python's frames before the native ones.

  bool operator==(const CallSite&) const = default;
};

/// Hashes the modules' file names and not their folders, so a replay works from another checkout.
std::uint64_t site_id(CallKind kind, const std::vector<Frame>& stack);

std::string site_id_text(std::uint64_t id);
std::optional<std::uint64_t> parse_site_id(std::string_view text);

/// Parses a flag's value as a site ID. Throws a CommandError if it is malformed.
std::uint64_t site_value(std::string_view flag, std::string_view text);

/// Python's frames without those of installed packages, unless there are no others.
std::vector<Frame> user_python_frames(const std::vector<Frame>& stack);

/// The stack without the CUDA runtime's frames, nvcc's launch stubs and the system's start-up code.
std::vector<Frame> user_frames(std::vector<Frame> stack);

/// Whether the frame has a line outside the system's and the toolkit's headers.
bool has_user_source(const Frame& frame);

/// The innermost frame with such a line, or null.
const Frame* source_frame(const CallSite& site);

/// "main.cu:12", or as much as is known of where the call was made.
std::string describe_location(const CallSite& site);

/// "alloc of 4000 bytes", "launch of scale".
std::string describe_call(const CallSite& site);

/// "main at main.cu:12", "main in program+0x12f4".
std::string describe(const Frame& frame);

}  // namespace cufault
