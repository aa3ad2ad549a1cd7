// Devices, contexts, faults, and the look-up of entry points.

#include "fake_driver.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace cufault::test::driver {
namespace {

struct State {
  std::mutex mutex;
  std::array<Context, 2> contexts{{{.device = 0}, {.device = 1}}};
  CUresult fault = CUDA_SUCCESS;
  std::chrono::steady_clock::time_point fault_time;
};

/// Never destroyed, since the shim calls the driver as the program exits.
State& state() {
  static auto* const only = new State;
  return *only;
}

struct ContextStack {
  std::array<CUcontext, 8> contexts{};
  std::size_t top = 0;
};

thread_local ContextStack stack;

CUcontext& current() { return stack.contexts.at(stack.top); }

Context& context_of(CUdevice device) {
  return state().contexts.at(static_cast<std::size_t>(device));
}

int device_count() { return env_number("FAKE_DEVICES", 1); }

void* own_symbol(const std::string& name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&own_symbol), &self);
  return dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), name.c_str());
}

}  // namespace

std::string env_text(const char* variable) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): none is set.
  return text == nullptr ? "" : text;
}

int env_number(const char* variable, int otherwise) {
  const std::string text = env_text(variable);
  return text.empty() ? otherwise : std::stoi(text);
}

Lock lock_driver() { return Lock(state().mutex); }

CUresult in_context(const std::function<CUresult(Call&)>& body) {
  Lock lock = lock_driver();
  auto* const context = reinterpret_cast<Context*>(current());
  if (context == nullptr || context->users == 0) {
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  Call call(*context, std::move(lock));
  const CUresult fault = current_fault();
  return fault != CUDA_SUCCESS ? fault : body(call);
}

CUresult current_fault() {
  const bool is_due =
      state().fault != CUDA_SUCCESS && std::chrono::steady_clock::now() >= state().fault_time;
  return is_due ? state().fault : CUDA_SUCCESS;
}

void set_fault(CUresult fault, std::chrono::milliseconds delay) {
  if (state().fault == CUDA_SUCCESS && fault != CUDA_SUCCESS) {
    state().fault = fault;
    state().fault_time = std::chrono::steady_clock::now() + delay;
  }
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  if (const int signal = env_number("FAKE_INIT_SIGNAL"); signal != 0) {
    std::raise(signal);
  }
  if (const std::string folder = env_text("CUDA_MPS_PIPE_DIRECTORY"); !folder.empty()) {
    std::ofstream(folder + "/log") << "a client came\n";
  }
  return device_count() == 0 ? CUDA_ERROR_NO_DEVICE
                             : static_cast<CUresult>(env_number("FAKE_INIT_ERROR"));
}

CUresult cuDriverGetVersion(int* version) {
  *version = env_number("FAKE_CUDA_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int /*version*/, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  std::vector<const char*> endings{"_v2", ""};
  if ((flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0) {
    endings.insert(endings.begin(), {"_v2_ptsz", "_v2_ptds", "_ptsz"});
  }
  *function = nullptr;
  for (const char* const ending : endings) {
    *function = *function != nullptr ? *function : own_symbol(std::string(name) + ending);
  }
  if (status != nullptr) {
    *status =
        *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  constexpr int mps_enabled = 133;  // Older toolkits have no name for it.
  const int capability = env_number("FAKE_CAPABILITY", 90);
  switch (static_cast<int>(attribute)) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      *value = env_number("FAKE_EXCLUSIVE") != 0 ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS
                                                 : CU_COMPUTEMODE_DEFAULT;
      break;
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
      *value = env_number("FAKE_RDMA");
      break;
    case mps_enabled:
      *value = env_number("FAKE_MPS");
      return env_number("FAKE_NO_MPS_ATTRIBUTE") != 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    default: *value = 0;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = device_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = index;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice device) {
  std::snprintf(address, static_cast<std::size_t>(size), "0000:%02X:00.0",
                static_cast<unsigned>(0x3B + device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* possible, CUdevice device, CUdevice peer) {
  const int alone = env_number("FAKE_WITHOUT_PEERS", -1);
  *possible = device != peer && device != alone && peer != alone ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(size), "Fake GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::ranges::fill(uuid->bytes, static_cast<char>(device + 1));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (device < 0 || device >= device_count()) {
    return CUDA_ERROR_INVALID_DEVICE;
  }
  const Lock lock = lock_driver();
  // The real driver maps this device for a context, and cufault looks for its name.
  [[maybe_unused]] static const void* const mapping = [] {
    const int file = memfd_create("/dev/nvidia-uvm", MFD_CLOEXEC);
    const void* const address = mmap(nullptr, 1, PROT_NONE, MAP_SHARED, file, 0);
    close(file);
    return address;
  }();
  ++context_of(device).users;
  *context = reinterpret_cast<CUcontext>(&context_of(device));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  const Lock lock = lock_driver();
  context_of(device) = {.device = device};
  free_memory_of(device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  Lock lock = lock_driver();
  const bool was_last = --context_of(device).users == 0;
  lock.unlock();
  return was_last ? cuDevicePrimaryCtxReset_v2(device) : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  const Lock lock = lock_driver();
  *flags = 0;
  *is_active = context_of(device).users > 0 ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current() = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ++stack.top;
  current() = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  *context = current();
  --stack.top;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  if (current() == nullptr) {
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  *device = reinterpret_cast<Context*>(current())->device;
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return in_context(
      [&](Call&) { return peer == current() ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS; });
}

CUresult cuCtxSynchronize() { return in_context(&Call::wait_for_context); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return in_context([&](Call& call) {
    *flags = call.context().flags;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return in_context([&](Call& call) {
    call.context().flags = flags;
    return CUDA_SUCCESS;
  });
}

/// Stands for a function that is newer than cuda.h. It succeeds only if every argument arrives.
CUresult cuFromTheFuture(int a, int b, int c, int d, int e, int f, int g, float h, int i, int j,
                         int k, int l, int m, int n, int o, int p) {
  const std::array given{a, b, c, d, e, f, g, static_cast<int>(h), i, j, k, l, m, n, o, p};
  const bool is_intact = given == std::array{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  return is_intact ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
