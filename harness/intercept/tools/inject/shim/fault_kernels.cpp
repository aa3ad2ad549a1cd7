#include "fault_kernels.hpp"

#include <array>
#include <span>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

extern const char* const inject_kernels_ptx;

namespace {

CUresult queue_damage(DeviceCode& code, CUdeviceptr buffer, const Damage& damage, CUstream stream) {
  CUdeviceptr address = buffer + damage.offset;
  std::array<std::uint32_t, 3> values{damage.length, damage.keep, damage.toggle};
  std::array<void*, 4> arguments{&address, values.data(), &values[1], &values[2]};
  return code.launch({inject_kernels_ptx, "cufault_corrupt", arguments.data()}, stream);
}

}  // namespace

CUresult queue_fault(DeviceCode& code, Effect effect, CUstream stream) {
  return effect == Effect::device_assert
             ? code.launch({inject_kernels_ptx, "cufault_assert"}, stream)
             : queue_damage(code, 0, {.length = 1, .keep = 0xFF}, stream);
}

CUresult corrupt_copy(DeviceCode& code, const Copy& copy, const Damage& damage, CUstream stream) {
  const CopyRegion& region = copy.regions.front();
  // The driver does not know a graph's own memory until the graph runs.
  const auto buffer =
      region.stated_destination == Destination::device ? region.to : device_address_of(region.to);
  if (buffer) {
    const CUresult queued = queue_damage(code, *buffer, damage, stream);
    return queued == CUDA_SUCCESS && !copy.is_async ? driver().wait_for_stream(stream) : queued;
  }
  // Pageable memory, which no kernel reaches.
  if (is_capturing(stream)) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const ScopedContext scope;
  const CUresult waited = driver().wait_for_stream(stream);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver keeps host addresses as numbers too.
  auto* const bytes = reinterpret_cast<std::uint8_t*>(region.to + damage.offset);
  for (std::uint8_t& byte : std::span(bytes, damage.length)) {
    byte = (byte & damage.keep) ^ damage.toggle;
  }
  return waited;
}

}  // namespace cufault::shim
