#include <sys/mman.h>

#include <array>

#include <cufault/shim/driver.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/mps.hpp>

namespace cufault::shim {
namespace {

std::optional<int> find_attribute(CUdevice device, int attribute) {
  int value = 0;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): unknown numbers just fail.
  const auto named = static_cast<CUdevice_attribute>(attribute);
  return driver().cuDeviceGetAttribute(&value, named, device) == CUDA_SUCCESS ? std::optional(value)
                                                                              : std::nullopt;
}

/// Unlike cuPointerGetAttribute, this does not fail on memory that CUDA does not know.
template <class Value>
Value pointer_attribute(CUdeviceptr address, CUpointer_attribute attribute) {
  Value value{};
  void* slot = &value;
  driver().cuPointerGetAttributes(1U, &attribute, &slot, address);
  return value;
}

}  // namespace

const Driver& driver() {
  static const Driver functions;
  return functions;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().cuCtxGetCurrent(&context);
  return context;
}

CUcontext context_of(std::optional<CUstream> stream) {
  CUcontext context = nullptr;
  // The driver may take a question about a stream that is being captured for a misuse.
  const bool is_known = stream && !is_capturing(*stream) &&
                        driver().cuStreamGetCtx(*stream, &context) == CUDA_SUCCESS;
  return is_known ? context : current_context();
}

std::optional<GpuFacts> describe_current_gpu() {
  CUdevice device = 0;
  std::size_t free = 0;
  std::size_t total = 0;
  if (current_context() == nullptr) {
    return std::nullopt;
  }
  const ScopedContext scope;
  if (driver().cuCtxGetDevice(&device) != CUDA_SUCCESS ||
      driver().cuMemGetInfo_v2(&free, &total) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  std::array<char, 256> name{};
  CUuuid uuid{};
  driver().cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, device);
  driver().cuDeviceGetUuid_v2(&uuid, device);
  GpuFacts facts{
      .name = name.data(),
      .uuid = uuid_text({uuid.bytes, sizeof uuid.bytes}),
      .capability = (attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10) +
                    attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .memory = free,
      .mps = is_under_mps(),
      .exclusive = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) ==
                   CU_COMPUTEMODE_EXCLUSIVE_PROCESS};
  driver().cuDriverGetVersion(&facts.driver_version);
  return facts;
}

int attribute_of(CUdevice device, int attribute) {
  return find_attribute(device, attribute).value_or(0);
}

bool is_under_mps() {
  CUdevice device = 0;
  driver().cuCtxGetDevice(&device);
  if (const auto enabled = find_attribute(device, mps_attribute)) {
    return *enabled != 0;
  }
  static const bool has_daemon = finds_mps_daemon(own_environment());
  return has_daemon;
}

bool is_capturing(CUstream stream) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  // The query fails for the legacy stream while a stream that it would wait for is captured.
  return driver().cuStreamIsCapturing(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUgraph captured_graph(CUstream stream) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  driver().cuStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, nullptr, nullptr);
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? graph : nullptr;
}

std::optional<CUdeviceptr> device_address_of(CUdeviceptr address) {
  if (pointer_attribute<unsigned>(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) == 0) {
    return std::nullopt;
  }
  const auto reachable =
      pointer_attribute<CUdeviceptr>(address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
  return reachable != 0 ? std::optional(reachable) : std::nullopt;
}

bool is_device_memory(CUdeviceptr address) {
  return pointer_attribute<unsigned>(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) ==
         CU_MEMORYTYPE_DEVICE;
}

MappedMemory map_for_device(std::size_t bytes) {
  MappedMemory memory{
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
  const bool is_mapped =
      memory.on_host != MAP_FAILED &&
      driver().cuMemHostRegister_v2(memory.on_host, bytes,
                                    unsigned{CU_MEMHOSTREGISTER_DEVICEMAP}) == CUDA_SUCCESS &&
      driver().cuMemHostGetDevicePointer_v2(&memory.on_device, memory.on_host, 0U) == CUDA_SUCCESS;
  return is_mapped ? memory : MappedMemory{};
}

ScopedContext::ScopedContext(CUcontext context)
    : pushed_(context != current_context() &&
              driver().cuCtxPushCurrent_v2(context) == CUDA_SUCCESS) {
  driver().cuThreadExchangeStreamCaptureMode(&mode_);
}

ScopedContext::~ScopedContext() {
  driver().cuThreadExchangeStreamCaptureMode(&mode_);
  if (pushed_) {
    CUcontext ours = nullptr;
    driver().cuCtxPopCurrent_v2(&ours);
  }
}

}  // namespace cufault::shim
