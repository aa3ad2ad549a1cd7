#pragma once

#include <array>

#include <cufault/base/names.hpp>

namespace cufault {

/// A way to run a case. Each has a row in the table of detector_rules.cpp.
enum class Detector {
  plain,      ///< As a program normally runs.
  blocking,   ///< With CUDA_LAUNCH_BLOCKING=1: each launch waits for its kernel.
  soft,       ///< With soft checks in the kernels that take Trial::checks(), in place of hard ones.
  fence,      ///< With a guard page after each allocation, and then before each.
  sanitizer,  ///< Under the tool of compute-sanitizer that the case names.
  shake,      ///< As `plain`, and then under changes that a right program cannot notice.
};

constexpr auto names_of(Detector /*tag*/) {
  return std::to_array<std::string_view>(
      {"plain", "blocking", "soft", "fence", "sanitizer", "shake"});
}

}  // namespace cufault
