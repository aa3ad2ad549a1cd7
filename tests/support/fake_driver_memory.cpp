// Allocations, pools and virtual memory.

#include <fcntl.h>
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
  bool is_stream_ordered = false;
  bool allows_rdma = true;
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
  std::map<CUmemGenericAllocationHandle, Block> pages;
  Blocks mappings;
  std::array<char, 2> pools{};  ///< Each device's. Only their addresses count.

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

CUresult allocate(CUdeviceptr* pointer, const Block& block) {
  Memory& all = memory();
  if (pointer == nullptr || block.bytes == 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (!block.is_stream_ordered && is_unsafe_during_capture()) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  if (block.bytes > all.free || block.bytes > heap_bytes - all.heap_used) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  *pointer = all.heap + all.heap_used;
  if (static const int old_byte = env_number("FAKE_OLD_BYTE"); old_byte != 0) {
    std::memset(on_host(*pointer), old_byte, block.bytes);
  }
  all.heap_used += round_up(block.bytes, alignment);
  all.free -= block.bytes;
  all.allocations[*pointer] = block;
  return CUDA_SUCCESS;
}

CUresult allocate_on(const Context& context, CUdeviceptr* pointer, std::size_t bytes) {
  return allocate(pointer, {.bytes = bytes, .device = context.device, .is_stream_ordered = true});
}

CUresult release(CUdeviceptr pointer) {
  const auto entry = memory().allocations.extract(pointer);
  if (!entry) {
    return pointer == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  }
  memory().free += entry.mapped().bytes;
  return CUDA_SUCCESS;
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
FAKE_TWINS(cuMemAllocAsync, _ptsz, (CUdeviceptr * pointer, std::size_t bytes, CUstream stream),
           return allocate_on(call.context_of(stream), pointer, bytes))
FAKE_TWINS(cuMemAllocFromPoolAsync, _ptsz,
           (CUdeviceptr * pointer, std::size_t bytes, CUmemoryPool, CUstream stream),
           return allocate_on(call.context_of(stream), pointer, bytes))
FAKE_TWINS(cuMemFreeAsync, _ptsz, (CUdeviceptr pointer, CUstream), return release(pointer))
FAKE_TWINS(cuStreamAttachMemAsync, _ptsz,
           (CUstream, CUdeviceptr pointer, std::size_t bytes, unsigned),
           const auto found = memory().allocations.find(pointer);
           return found != memory().allocations.end() &&
                          (bytes == 0 || bytes == found->second.bytes)
                      ? CUDA_SUCCESS
                      : CUDA_ERROR_INVALID_VALUE)

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  return in_context([&](Call& call) { return allocate(pointer, {bytes, call.device()}); });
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
    const CUresult result = allocate(&address, {bytes, call.device(), CU_MEMORYTYPE_HOST});
    *pointer = on_host(address);
    return result;
  });
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  return in_context([&](Call& call) {
    if (is_unsafe_during_capture()) {
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    const auto* const block = block_at(pointer);
    const bool waits = block == nullptr || !block->second.is_stream_ordered;
    const CUresult waited = waits ? call.wait_for_context() : CUDA_SUCCESS;
    return waited == CUDA_SUCCESS ? release(pointer) : waited;
  });
}

CUresult cuMemHostRegister_v2(void* /*pointer*/, std::size_t /*bytes*/, unsigned /*flags*/) {
  return in_context([](Call&) { return CUDA_SUCCESS; });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned /*flags*/) {
  *address = reinterpret_cast<CUdeviceptr>(pointer);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  *pool = reinterpret_cast<CUmemoryPool>(&memory().pools.at(static_cast<std::size_t>(device)));
  return CUDA_SUCCESS;
}

// Every device reaches the heap anyway.
CUresult cuMemPoolSetAccess(CUmemoryPool /*pool*/, const CUmemAccessDesc* /*users*/,
                            std::size_t /*count*/) {
  return CUDA_SUCCESS;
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
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
      *static_cast<int*>(values[index]) = block != nullptr ? block->second.device : -1;
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE) {
      *static_cast<int*>(values[index]) = block != nullptr && block->second.allows_rdma ? 1 : 0;
    } else {
      return CUDA_ERROR_NOT_SUPPORTED;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void* /*value*/, CUpointer_attribute /*attribute*/,
                               CUdeviceptr address) {
  return in_context([&](Call&) {
    return holder_of(memory().allocations, address) != nullptr ? CUDA_SUCCESS
                                                               : CUDA_ERROR_NOT_SUPPORTED;
  });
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
                     const CUmemAllocationProp* kind, unsigned long long /*flags*/) {
  const Lock lock = lock_driver();
  Memory& all = memory();
  const bool allows_rdma = kind->allocFlags.gpuDirectRDMACapable != 0;
  if (bytes == 0 || bytes % page_bytes != 0 || (allows_rdma && env_number("FAKE_RDMA") == 0)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (bytes > all.free || ftruncate(all.file, static_cast<off_t>(all.file_bytes + bytes)) != 0) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  *handle = all.file_bytes;
  all.pages[*handle] = {.bytes = bytes, .device = kind->location.id, .allows_rdma = allows_rdma};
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
  memory().free += entry.mapped().bytes;
  fallocate(memory().file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(handle),
            static_cast<off_t>(entry.mapped().bytes));
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  const Lock lock = lock_driver();
  Memory& all = memory();
  const auto pages = all.pages.find(handle);
  if (pages == all.pages.end() || pages->second.bytes != bytes || start % page_bytes != 0 ||
      block_at(start) != nullptr ||
      mmap(on_host(start), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, all.file,
           static_cast<off_t>(handle)) == MAP_FAILED) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  all.mappings[start] = pages->second;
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
