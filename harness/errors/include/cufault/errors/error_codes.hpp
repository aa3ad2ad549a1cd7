#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cufault {

/// The codes that the harness itself acts on. The runtime and the driver API share their numbers.
namespace error_code {
inline constexpr int invalid_value = 1;
inline constexpr int out_of_memory = 2;
inline constexpr int stub_library = 34;
inline constexpr int insufficient_driver = 35;
inline constexpr int no_device = 100;
inline constexpr int invalid_device = 101;
inline constexpr int no_kernel_image = 209;
inline constexpr int peer_access_unsupported = 217;
inline constexpr int not_ready = 600;
inline constexpr int illegal_address = 700;
inline constexpr int launch_out_of_resources = 701;
inline constexpr int device_assert = 710;
inline constexpr int misaligned_address = 716;
inline constexpr int launch_failure = 719;
inline constexpr int system_not_ready = 802;
inline constexpr int driver_mismatch = 803;
inline constexpr int compatibility_unsupported = 804;
}  // namespace error_code

/// Whether the code is that of a kernel that faulted while it ran, which leaves an Xid.
bool is_kernel_fault(int code);

/// Whether every later CUDA call of the process fails too.
bool is_sticky(int code);

/// "cudaErrorAssert" for 710, and "cudaError(N)" for a number that no CUDA error has.
std::string error_name(int code);

/// The code for a number below 1000, a name of the runtime's or the driver's, or a nickname. Case,
/// underscores and the name's prefix do not matter.
std::optional<int> error_named(std::string_view text);

std::vector<std::string> error_nicknames();

}  // namespace cufault
