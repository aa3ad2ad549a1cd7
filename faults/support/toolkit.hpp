#pragma once

#include <cufault/suite.hpp>

// Version checks between this GPU, its driver and the toolkit that built the catalogue.

namespace cufault::faults {

/// As 90 for 9.0.
inline int capability() {
  return (10 * device_attribute(cudaDevAttrComputeCapabilityMajor)) +
         device_attribute(cudaDevAttrComputeCapabilityMinor);
}

/// As 13000 for 13.0.
inline int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  return version;
}

inline void skip_unless_toolkit_knows_gpu() {
  if (capability() / 10 > CUFAULT_NEWEST_GPU / 10) {
    Trial::skip("this GPU is newer than the toolkit, which has no machine code for it");
  }
}

inline void skip_unless_driver_reads_ptx() {
  if (driver_version() < runtime_version) {
    Trial::skip("the driver is older than the toolkit, so it cannot compile its PTX");
  }
}

}  // namespace cufault::faults
