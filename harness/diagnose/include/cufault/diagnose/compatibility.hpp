#pragma once

#include <optional>
#include <string>
#include <string_view>

// Which toolkits, drivers and GPUs go together. Versions are numbers as CUDA gives them, 12020 for
// 12.2, and capabilities as 90 for 9.0.

namespace cufault {

constexpr int version_number(int major, int minor = 0) { return (major * 1000) + (minor * 10); }

constexpr int major_of(int version) { return version / 1000; }

/// 12040 for text that starts with "12.4", or 0.
int leading_version(std::string_view text);

/// A driver runs the runtime and the cubins of any toolkit up to its own major version.
constexpr bool is_beyond_driver(int cuda, int driver) { return major_of(cuda) > major_of(driver); }

/// Whether machine code for one capability runs on a GPU of another.
bool cubin_fits(int built_for, int gpu);

/// The newest CUDA that a driver branch is known to support. Nothing if it is older than CUDA 9.
std::optional<int> cuda_for_branch(int branch);

/// The first driver branch that fully supports this CUDA.
std::optional<int> branch_for_cuda(int cuda);

int newest_known_branch();

/// The oldest driver that supports this CUDA: "driver 580 or later".
std::string min_driver_text(int cuda);

/// The CUDA that brought a version of the PTX ISA, such as 8070 for 8.7.
int cuda_for_ptx(int ptx_version);

}  // namespace cufault
