// Allocations, copies and virtual memory.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <span>

#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t page_bytes = 2 * mebibyte;
constexpr std::size_t heap_bytes = 1024 * mebibyte;
constexpr std::size_t alignment = 512;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

unsigned char* on_host(CUdeviceptr address) {
  return reinterpret_cast<unsigned char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// At `address`, or anywhere if that is 0.
CUdeviceptr map_anonymous(CUdeviceptr address, std::size_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED : 0);
  void* const start = mmap(on_host(address), bytes, protection, flags, -1, 0);
  return start == MAP_FAILED ? 0 : reinterpret_cast<CUdeviceptr>(start);
}

struct Block {
  std::size_t bytes = 0;
  CUdevice device = 0;
  CUmemorytype type = CU_MEMORYTYPE_DEVICE;
  unsigned users = 0;  ///< Of a mapping: a bit for each device that may reach it.
};

using Blocks = std::map<CUdeviceptr, Block>;

struct Memory {
  /// All of it stays reachable, so that as on a GPU, a near miss goes unseen without the fence.
  CUdeviceptr heap = map_anonymous(0, heap_bytes, PROT_READ | PROT_WRITE);
  std::size_t heap_used = page_bytes;
  Blocks allocations;

  /// One file has all pages, since a process may have few open. A handle is an offset in it.
  int file = memfd_create("fake-driver", MFD_CLOEXEC);
  std::size_t file_bytes = page_bytes;
  std::map<CUmemGenericAllocationHandle, std::size_t> pages;
  Blocks mappings;

  std::size_t total = static_cast<std::size_t>(env_number("FAKE_FREE_MIB", 16384)) * mebibyte;
  std::size_t free = total;
};

Memory& memory() {
  static auto* const only = new Memory;
  return *only;
}

const Blocks::value_type* holder_of(const Blocks& blocks, CUdeviceptr address) {
  auto next = blocks.upper_bound(address);
  if (next == blocks.begin()) {
    return nullptr;
  }
  --next;
  return address - next->first < next->second.bytes ? &*next : nullptr;
}

const Blocks::value_type* block_at(CUdeviceptr address) {
  const auto* const allocation = holder_of(memory().allocations, address);
  return allocation != nullptr ? allocation : holder_of(memory().mappings, address);
}

unsigned bit_of(CUdevice device) { return 1U << static_cast<unsigned>(device); }

CUresult allocate(const Call& call, CUdeviceptr* pointer, std::size_t bytes,
                  CUmemorytype type = CU_MEMORYTYPE_DEVICE) {
  Memory& all = memory();
  if (pointer == nullptr || bytes == 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (bytes > all.free || bytes > heap_bytes - all.heap_used) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  *pointer = all.heap + all.heap_used;
  all.heap_used += round_up(bytes, alignment);
  all.free -= bytes;
  all.allocations[*pointer] = {.bytes = bytes, .device = call.device(), .type = type};
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr pointer) {
  const auto entry = memory().allocations.extract(pointer);
  if (!entry) {
    return pointer == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  }
  memory().free += entry.mapped().bytes;
  return CUDA_SUCCESS;
}

/// `on_device` is `to` or `from`.
CUresult queue_copy(Call& call, void* to, const void* from, CUdeviceptr on_device,
                    std::size_t bytes, CUstream stream) {
  const CUdevice device = call.device();
  if (reach(device, on_device, bytes) == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return call.queue(stream, [=] {
    if (reach(device, on_device, bytes) == nullptr) {
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    std::memcpy(to, from, bytes);
    return CUDA_SUCCESS;
  });
}

CUresult copy(Call& call, void* to, const void* from, CUdeviceptr on_device, std::size_t bytes,
              CUstream stream) {
  const CUresult queued = queue_copy(call, to, from, on_device, bytes, stream);
  return queued == CUDA_SUCCESS ? call.wait_for_stream(stream) : queued;
}

}  // namespace

unsigned char* reach(CUdevice device, CUdeviceptr address, std::size_t bytes) {
  if (address - memory().heap < heap_bytes) {
    return bytes <= memory().heap + heap_bytes - address ? on_host(address) : nullptr;
  }
  const auto* const mapping = holder_of(memory().mappings, address);
  const bool is_reachable = mapping != nullptr && (mapping->second.users & bit_of(device)) != 0 &&
                            bytes <= mapping->first + mapping->second.bytes - address;
  return is_reachable ? on_host(address) : nullptr;
}

void free_memory_of(CUdevice device) {
  std::erase_if(memory().allocations, [&](const auto& entry) {
    memory().free += entry.second.device == device ? entry.second.bytes : 0;
    return entry.second.device == device;
  });
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
FAKE_TWINS(cuMemAllocAsync, _ptsz, (CUdeviceptr * pointer, std::size_t bytes, CUstream),
           return allocate(call, pointer, bytes))
FAKE_TWINS(cuMemFreeAsync, _ptsz, (CUdeviceptr pointer, CUstream), return release(pointer))
FAKE_TWINS(cuMemcpyHtoD_v2, _ptds, (CUdeviceptr to, const void* from, std::size_t bytes),
           return copy(call, on_host(to), from, to, bytes, or_default()))
FAKE_TWINS(cuMemcpyDtoH_v2, _ptds, (void* to, CUdeviceptr from, std::size_t bytes),
           return copy(call, to, on_host(from), from, bytes, or_default()))
FAKE_TWINS(cuMemcpyHtoDAsync_v2, _ptsz,
           (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
           return queue_copy(call, on_host(to), from, to, bytes, or_default(stream)))
FAKE_TWINS(cuMemcpyDtoHAsync_v2, _ptsz,
           (void* to, CUdeviceptr from, std::size_t bytes, CUstream stream),
           return queue_copy(call, to, on_host(from), from, bytes, or_default(stream)))

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  return in_context([&](Call& call) { return allocate(call, pointer, bytes); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height, unsigned /*element_bytes*/) {
  *pitch = round_up(width, alignment);
  return cuMemAlloc_v2(pointer, *pitch * height);
}

CUresult cuMemAllocManaged(CUdeviceptr* pointer, std::size_t bytes, unsigned /*flags*/) {
  return cuMemAlloc_v2(pointer, bytes);
}

CUresult cuMemAllocHost_v2(void** pointer, std::size_t bytes) {
  return in_context([&](Call& call) {
    CUdeviceptr address = 0;
    const CUresult result = allocate(call, &address, bytes, CU_MEMORYTYPE_HOST);
    *pointer = on_host(address);
    return result;
  });
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  return in_context([&](Call& call) {
    const CUresult waited = call.wait_for_context();
    return waited == CUDA_SUCCESS ? release(pointer) : waited;
  });
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return in_context([&](Call&) {
    *free = memory().free;
    *total = memory().total;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  return in_context([&](Call&) {
    const auto* const block = block_at(address);
    if (block == nullptr) {
      return CUDA_ERROR_NOT_FOUND;
    }
    *start = block->first;
    *bytes = block->second.bytes;
    return CUDA_SUCCESS;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* /*handle*/, CUdeviceptr address) {
  return in_context([&](Call&) {
    return memory().allocations.contains(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter)
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  const Lock lock = lock_driver();
  const auto* const block = block_at(address);
  for (unsigned index = 0; index < count; ++index) {
    if (attributes[index] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      *static_cast<unsigned*>(values[index]) =
          block != nullptr ? static_cast<unsigned>(block->second.type) : 0;
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
      *static_cast<CUdeviceptr*>(values[index]) = block != nullptr ? address : 0;
    } else {
      return CUDA_ERROR_NOT_SUPPORTED;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* /*kind*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
  if (env_number("FAKE_NO_VIRTUAL_MEMORY") != 0) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  *bytes = page_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr /*wish*/, unsigned long long /*flags*/) {
  *start = round_up(map_anonymous(0, bytes + page_bytes, PROT_NONE), page_bytes);
  return *start != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* /*kind*/, unsigned long long /*flags*/) {
  const Lock lock = lock_driver();
  Memory& all = memory();
  if (bytes == 0 || bytes % page_bytes != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (bytes > all.free || ftruncate(all.file, static_cast<off_t>(all.file_bytes + bytes)) != 0) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  *handle = all.file_bytes;
  all.pages[*handle] = bytes;
  all.file_bytes += bytes;
  all.free -= bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  const Lock lock = lock_driver();
  const auto entry = memory().pages.extract(handle);
  if (!entry) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  memory().free += entry.mapped();
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  const Lock lock = lock_driver();
  Memory& all = memory();
  const auto pages = all.pages.find(handle);
  if (pages == all.pages.end() || pages->second != bytes || start % page_bytes != 0 ||
      block_at(start) != nullptr ||
      mmap(on_host(start), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, all.file,
           static_cast<off_t>(handle)) == MAP_FAILED) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  all.mappings[start] = {.bytes = bytes};
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes) {
  const Lock lock = lock_driver();
  return memory().mappings.erase(start) == 1 && map_anonymous(start, bytes, PROT_NONE) == start
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemSetAccess(CUdeviceptr start, std::size_t /*bytes*/, const CUmemAccessDesc* users,
                        std::size_t count) {
  const Lock lock = lock_driver();
  const auto mapping = memory().mappings.find(start);
  if (mapping == memory().mappings.end()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (const CUmemAccessDesc& user : std::span(users, count)) {
    mapping->second.users |= bit_of(user.location.id);
  }
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
