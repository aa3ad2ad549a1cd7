#pragma once

#include <cuda_runtime_api.h>

#include <cufault/core/error.hpp>

namespace cufault {

/// Queries the current device.
inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

}  // namespace cufault
