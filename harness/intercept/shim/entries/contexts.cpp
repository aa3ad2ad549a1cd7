// Starting CUDA, contexts, modules and peers.

#include <cufault/model/protocol.hpp>

#include "entry.hpp"

namespace cufault::shim {
namespace {

#if CUDA_VERSION >= 12050
using ContextSettings = CUctxCreateParams;
#else
using ContextSettings = void;
#endif

CUresult start_driver(const Entry& entry, const Run& run) {
  return intercept({CallKind::init, entry}, [&] {
    const CUresult result = run();
    if (result != CUDA_SUCCESS) {
      GpuFacts facts{.error = result};
      driver().version(&facts.driver_version);
      session().journal().add(protocol::gpu(facts));
    }
    return result;
  });
}

CUresult retain_primary(const Entry& entry, CUcontext const* context, CUdevice device,
                        const Run& run) {
  const CUresult result = intercept({CallKind::init, entry}, run);
  if (result == CUDA_SUCCESS) {
    session().note_primary_context(device, *context);
  }
  return result;
}

CUresult end_primary(CUdevice device, const Run& run) {
  CUresult result = CUDA_SUCCESS;
  session().end_context(session().primary_context(device), [&] {
    result = run();
    unsigned flags = 0;
    int is_active = 1;
    driver().primary_state(device, &flags, &is_active);
    return is_active == 0;
  });
  return result;
}

CUresult destroy_context(CUcontext context, const Run& run) {
  CUresult result = CUDA_SUCCESS;
  session().end_context(context, [&] {
    result = run();
    return result == CUDA_SUCCESS;
  });
  return result;
}

CUresult unload(const Run& run) {
  const CUresult result = run();
  session().kernels().forget_handles();
  return result;
}

CUresult enable_peer(const Entry& entry, CUcontext peer, const Run& run) {
  const CUresult result = intercept({CallKind::peer, entry}, run);
  if (Fence* const fence = session().fence(); fence != nullptr && result == CUDA_SUCCESS) {
    fence->share(peer);
  }
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuInit, (unsigned flags), (flags), start_driver(entry, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device),
              retain_primary(entry, context, device, run))
CUFAULT_ENTRY(cuCtxCreate_v2, (CUcontext * context, unsigned flags, CUdevice device),
              (context, flags, device), intercept({CallKind::init, entry}, run))
CUFAULT_ENTRY(cuCtxCreate_v3,
              (CUcontext * context, CUexecAffinityParam* shares, int count, unsigned flags,
               CUdevice device),
              (context, shares, count, flags, device), intercept({CallKind::init, entry}, run))
CUFAULT_ENTRY(cuCtxCreate_v4,
              (CUcontext * context, ContextSettings* settings, unsigned flags, CUdevice device),
              (context, settings, flags, device), intercept({CallKind::init, entry}, run))

// The runtime asks for the first versions of these two.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease, (CUdevice device), (device), end_primary(device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset, (CUdevice device), (device), end_primary(device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device), end_primary(device, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device), end_primary(device, run))
CUFAULT_ENTRY(cuCtxDestroy_v2, (CUcontext context), (context), destroy_context(context, run))

CUFAULT_ENTRY(cuModuleLoad, (CUmodule * module, const char* file), (module, file),
              intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuModuleLoadData, (CUmodule * module, const void* image), (module, image),
              intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuModuleLoadFatBinary, (CUmodule * module, const void* image), (module, image),
              intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuModuleLoadDataEx,
              (CUmodule * module, const void* image, unsigned count, CUjit_option* options,
               void** values),
              (module, image, count, options, values), intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuLibraryLoadData,
              (CUlibrary * library, const void* image, CUjit_option* jit_options, void** jit_values,
               unsigned jit_count, CUlibraryOption* options, void** values, unsigned count),
              (library, image, jit_options, jit_values, jit_count, options, values, count),
              intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuLibraryLoadFromFile,
              (CUlibrary * library, const char* file, CUjit_option* jit_options, void** jit_values,
               unsigned jit_count, CUlibraryOption* options, void** values, unsigned count),
              (library, file, jit_options, jit_values, jit_count, options, values, count),
              intercept({CallKind::module, entry}, run))
CUFAULT_ENTRY(cuModuleUnload, (CUmodule module), (module), unload(run))
CUFAULT_ENTRY(cuLibraryUnload, (CUlibrary library), (library), unload(run))

CUFAULT_ENTRY(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), (peer, flags),
              enable_peer(entry, peer, run))

}  // namespace cufault::shim
