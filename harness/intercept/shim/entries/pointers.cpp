// Questions about an address, which the driver would answer wrongly for a tool's allocator.

#include "entry.hpp"

namespace cufault::shim {
namespace {

template <class Value>
void answer(void* slot, Value value) {
  if (slot != nullptr) {
    *static_cast<Value*>(slot) = value;
  }
}

CUresult find_range(const Entry& entry, CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address,
                    const Run& run) {
  return dispatch(entry, OtherCall{}, [&] {
    const auto allocation = session().find_hidden(address);
    if (!allocation) {
      return run();
    }
    answer(start, allocation->start);
    answer(bytes, allocation->bytes);
    return CUDA_SUCCESS;
  });
}

CUresult find_attributes(unsigned count, const CUpointer_attribute* attributes, void* const* slots,
                         CUdeviceptr address, const Run& run) {
  const CUresult result = run();
  const auto allocation = result == CUDA_SUCCESS ? session().find_hidden(address) : std::nullopt;
  for (unsigned index = 0; allocation && index < count; ++index) {
    if (attributes[index] == CU_POINTER_ATTRIBUTE_CONTEXT) {
      answer(slots[index], allocation->context);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      answer(slots[index], allocation->start);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
      answer(slots[index], allocation->bytes);
    }
  }
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuMemGetAddressRange_v2,
              (CUdeviceptr * start, std::size_t* bytes, CUdeviceptr address),
              (start, bytes, address), find_range(entry, start, bytes, address, run))
CUFAULT_ENTRY(cuPointerGetAttribute,
              (void* slot, CUpointer_attribute attribute, CUdeviceptr address),
              (slot, attribute, address), find_attributes(1, &attribute, &slot, address, run))
CUFAULT_ENTRY(cuPointerGetAttributes,
              (unsigned count, CUpointer_attribute* attributes, void** slots, CUdeviceptr address),
              (count, attributes, slots, address),
              find_attributes(count, attributes, slots, address, run))

}  // namespace cufault::shim
