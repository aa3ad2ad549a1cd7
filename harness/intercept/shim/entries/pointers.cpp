// Questions about an address, which the driver would answer for the fence's pages.

#include "entry.hpp"

namespace cufault::shim {
namespace {

std::optional<Fence::Extent> fenced_extent_of(CUdeviceptr address) {
  Fence* const fence = session().fence();
  return fence != nullptr ? fence->find(address) : std::nullopt;
}

template <class Value>
void answer(void* slot, Value value) {
  if (slot != nullptr) {
    *static_cast<Value*>(slot) = value;
  }
}

CUresult find_range(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address, const Run& run) {
  const auto extent = fenced_extent_of(address);
  if (!extent) {
    return run();
  }
  answer(start, extent->start);
  answer(bytes, extent->bytes);
  return CUDA_SUCCESS;
}

CUresult find_attributes(unsigned count, const CUpointer_attribute* attributes, void* const* slots,
                         CUdeviceptr address, const Run& run) {
  const CUresult result = run();
  const auto extent = result == CUDA_SUCCESS ? fenced_extent_of(address) : std::nullopt;
  for (unsigned index = 0; extent && index < count; ++index) {
    if (attributes[index] == CU_POINTER_ATTRIBUTE_CONTEXT) {
      answer(slots[index], extent->context);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      answer(slots[index], extent->start);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
      answer(slots[index], extent->bytes);
    }
  }
  return result;
}

CUresult share_with_process(CUdeviceptr address, const Run& run) {
  const CUresult result = run();
  if (Fence* const fence = session().fence(); fence != nullptr && result != CUDA_SUCCESS) {
    fence->note_failure_to_share(address);
  }
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuMemGetAddressRange_v2,
              (CUdeviceptr * start, std::size_t* bytes, CUdeviceptr address),
              (start, bytes, address), find_range(start, bytes, address, run))
CUFAULT_ENTRY(cuPointerGetAttribute,
              (void* slot, CUpointer_attribute attribute, CUdeviceptr address),
              (slot, attribute, address), find_attributes(1, &attribute, &slot, address, run))
CUFAULT_ENTRY(cuPointerGetAttributes,
              (unsigned count, CUpointer_attribute* attributes, void** slots, CUdeviceptr address),
              (count, attributes, slots, address),
              find_attributes(count, attributes, slots, address, run))
CUFAULT_ENTRY(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address), (handle, address),
              share_with_process(address, run))

}  // namespace cufault::shim
