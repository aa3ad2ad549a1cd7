#pragma once

namespace cufault::shim {

/// One file of cufault_add_tool's KERNELS, which the build defines under the file's name.
struct KernelImages {
  /// Tried first. Where the driver's JIT compiler is missing, even asking for it keeps the program
  /// from loading its own machine code.
  const void* fatbin;
  const char* ptx;  ///< For a driver that is older than the toolkit.
};

}  // namespace cufault::shim
