// Starting CUDA, contexts, modules and peers.

#include <algorithm>
#include <array>
#include <atomic>

#include "entry.hpp"

namespace cufault::shim {
namespace {

// A shim that was built with an older toolkit must still see the calls of a newer program.
#if CUDA_VERSION >= 12040
using GreenContext = CUgreenCtx;
using GreenResources = CUdevResourceDesc;
#else
using GreenContext = void*;
using GreenResources = void*;
#endif
#if CUDA_VERSION >= 12050
using ContextSettings = CUctxCreateParams;
#else
using ContextSettings = void;
#endif

CUresult start_driver(const Entry& entry, const Run& run) {
  return dispatch(entry, Init{}, [&] {
    const CUresult result = run();
    if (result != CUDA_SUCCESS) {
      GpuFacts facts{.error = result};
      driver().version(&facts.driver_version);
      session().log().add(facts);
    }
    return result;
  });
}

/// The calls that end a primary context name only its device. Null until it has been retained.
std::atomic<CUcontext>& primary_context(CUdevice device) {
  static constinit std::array<std::atomic<CUcontext>, 1024> contexts{};
  return contexts.at(std::min(static_cast<std::size_t>(device), contexts.size() - 1));
}

CUresult retain_primary(const Entry& entry, const CUcontext* context, CUdevice device,
                        const Run& run) {
  const CUresult result = dispatch(entry, Init{}, run);
  if (result == CUDA_SUCCESS) {
    primary_context(device) = *context;
  }
  return result;
}

CUresult release_primary(const Entry& entry, CUdevice device, const Run& run) {
  CUcontext context = primary_context(device);
  if (context == nullptr) {
    return run();
  }
  const CUresult result = dispatch(entry, ContextRelease{context}, run);
  unsigned flags = 0;
  int is_active = 1;
  driver().primary_state(device, &flags, &is_active);
  if (is_active == 0) {
    session().end_context(entry, context);
  }
  return result;
}

CUresult destroy_context(const Entry& entry, CUcontext context, const Run& run) {
  const CUresult result =
      context != nullptr ? dispatch(entry, ContextRelease{context}, run) : run();
  if (result == CUDA_SUCCESS) {
    session().end_context(entry, context);
  }
  return result;
}

CUresult after_unload(CUresult result) {
  session().kernels().forget_handles();
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuInit, (unsigned flags), (flags), start_driver(entry, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device),
              retain_primary(entry, context, device, run))
CUFAULT_ENTRY(cuCtxCreate_v2, (CUcontext * context, unsigned flags, CUdevice device),
              (context, flags, device), dispatch(entry, Init{}, run))
CUFAULT_ENTRY(cuCtxCreate_v3,
              (CUcontext * context, CUexecAffinityParam* shares, int count, unsigned flags,
               CUdevice device),
              (context, shares, count, flags, device), dispatch(entry, Init{}, run))
CUFAULT_ENTRY(cuCtxCreate_v4,
              (CUcontext * context, ContextSettings* settings, unsigned flags, CUdevice device),
              (context, settings, flags, device), dispatch(entry, Init{}, run))
CUFAULT_ENTRY(cuGreenCtxCreate,
              (GreenContext * context, GreenResources resources, CUdevice device, unsigned flags),
              (context, resources, device, flags), dispatch(entry, Init{}, run))

// The runtime asks for the first versions of these two.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease, (CUdevice device), (device),
              release_primary(entry, device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset, (CUdevice device), (device),
              release_primary(entry, device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device),
              release_primary(entry, device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device),
              release_primary(entry, device, run))
CUFAULT_ENTRY(cuCtxDestroy_v2, (CUcontext context), (context), destroy_context(entry, context, run))

CUFAULT_ENTRY(cuModuleLoad, (CUmodule * module, const char* file), (module, file),
              dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuModuleLoadData, (CUmodule * module, const void* image), (module, image),
              dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuModuleLoadFatBinary, (CUmodule * module, const void* image), (module, image),
              dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuModuleLoadDataEx,
              (CUmodule * module, const void* image, unsigned count, CUjit_option* options,
               void** values),
              (module, image, count, options, values), dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuLibraryLoadData,
              (CUlibrary * library, const void* image, CUjit_option* jit_options, void** jit_values,
               unsigned jit_count, CUlibraryOption* options, void** values, unsigned count),
              (library, image, jit_options, jit_values, jit_count, options, values, count),
              dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuLibraryLoadFromFile,
              (CUlibrary * library, const char* file, CUjit_option* jit_options, void** jit_values,
               unsigned jit_count, CUlibraryOption* options, void** values, unsigned count),
              (library, file, jit_options, jit_values, jit_count, options, values, count),
              dispatch(entry, ModuleLoad{}, run))
CUFAULT_ENTRY(cuModuleUnload, (CUmodule module), (module),
              after_unload(dispatch(entry, OtherCall{}, run)))
CUFAULT_ENTRY(cuLibraryUnload, (CUlibrary library), (library), after_unload(run()))

CUFAULT_ENTRY(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), (peer, flags),
              dispatch(entry, PeerAccess{peer}, run))
CUFAULT_ENTRY(cuIpcOpenMemHandle_v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
              (address, handle, flags), dispatch(entry, PeerAccess{}, run))
CUFAULT_ENTRY(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address), (handle, address),
              dispatch(entry, IpcExport{address}, run))

}  // namespace cufault::shim
