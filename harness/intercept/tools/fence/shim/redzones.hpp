#pragma once

#include <optional>

#include <cuda.h>

#include <cufault/fence/messages.hpp>

#include "guarded_pages.hpp"

namespace cufault::shim {

/// The mapped bytes just before and after an allocation, where a stray write does not fault.
class Redzones {
 public:
  Redzones(const Mapping& mapping, CUdeviceptr start, std::size_t bytes);

  /// Writes the pattern, and waits for that.
  [[nodiscard]] CUresult fill(CUstream stream) const;

  /// How the pattern has changed, if it has and can still be read.
  [[nodiscard]] std::optional<RedzoneWrite> find_write(CUstream stream) const;

 private:
  CUdeviceptr start_ = 0;
  CUdeviceptr end_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;
};

}  // namespace cufault::shim
