#pragma once

#include <array>

#include <cufault/base/names.hpp>

namespace cufault {

/// A way to run a case.
enum class Detector {
  plain,      ///< As a program normally runs.
  blocking,   ///< With CUDA_LAUNCH_BLOCKING=1: each launch waits for its kernel.
  soft,       ///< With soft checks in the kernels that take Trial::checks(), in place of hard ones.
  fence,      ///< With an unmapped page after each allocation, and then with one before it.
  sanitizer,  ///< Under the tool of compute-sanitizer that the case names.
};

constexpr auto names_of(Detector /*tag*/) {
  return std::to_array<std::string_view>({"plain", "blocking", "soft", "fence", "sanitizer"});
}

}  // namespace cufault
