#pragma once

#include <cstddef>
#include <optional>

#include <cuda.h>

#include <cufault/fence/redzone_check.hpp>

// Fills and checks redzones from the host. It uses copies, since a kernel could have to wait for
// room on a busy GPU.

namespace cufault::shim {

struct AddressRange {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;

  [[nodiscard]] CUdeviceptr end() const { return start + bytes; }
  [[nodiscard]] bool holds(CUdeviceptr address) const { return address - start < bytes; }
};

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Those of an allocation that lies in `memory`.
Redzones redzones_of(AddressRange allocation, AddressRange memory);

/// Writes the pattern and waits.
[[nodiscard]] CUresult fill_redzones(const Redzones& zones, CUstream stream);

/// How the pattern has changed, if it has and can still be read.
std::optional<RedzoneDamage> check_redzones(const Redzones& zones, CUstream stream);

}  // namespace cufault::shim
