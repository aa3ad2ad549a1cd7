// Starting CUDA, contexts, modules and peers.

#include <algorithm>
#include <array>
#include <atomic>

#include "entry.hpp"

namespace cufault::shim {
namespace {

CUresult start_driver(const Entry& entry, const Run& run) {
  return dispatch(entry, Init{}, [&] {
    const CUresult result = run();
    if (result != CUDA_SUCCESS) {
      GpuFacts facts{.error = result};
      driver().cuDriverGetVersion(&facts.driver_version);
      session().log().add(facts);
    }
    return result;
  });
}

/// The calls that end a primary context name only its device.
struct PrimaryContext {
  std::atomic<CUcontext> handle{nullptr};  ///< Null until it has been retained.
  std::atomic<int> users{0};
};

PrimaryContext& primary_context(CUdevice device) {
  static constinit std::array<PrimaryContext, 1024> contexts{};
  return contexts.at(std::min(static_cast<std::size_t>(device), contexts.size() - 1));
}

CUresult retain_primary(const Entry& entry, const CUcontext* context, CUdevice device,
                        const Run& run) {
  const CUresult result = dispatch(entry, Init{}, run);
  if (result == CUDA_SUCCESS) {
    primary_context(device).handle = *context;
    ++primary_context(device).users;
  }
  return result;
}

/// `may_end` is false for a release that leaves other users.
CUresult release_primary(const Entry& entry, CUdevice device, bool may_end, const Run& run) {
  CUcontext context = primary_context(device).handle;
  if (context == nullptr) {
    return run();
  }
  const CUresult result = may_end ? dispatch(entry, ContextRelease{context}, run) : run();
  unsigned flags = 0;
  int is_active = 1;
  driver().cuDevicePrimaryCtxGetState(device, &flags, &is_active);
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

// The runtime asks for the first versions of these two.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease, (CUdevice device), (device),
              release_primary(entry, device, --primary_context(device).users <= 0, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset, (CUdevice device), (device),
              release_primary(entry, device, true, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device),
              release_primary(entry, device, --primary_context(device).users <= 0, run))
CUFAULT_ENTRY(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device),
              release_primary(entry, device, true, run))
CUFAULT_ENTRY(cuCtxDestroy_v2, (CUcontext context), (context), destroy_context(entry, context, run))

CUFAULT_ENTRY(cuModuleUnload, (CUmodule module), (module),
              after_unload(dispatch(entry, OtherCall{}, run)))
CUFAULT_ENTRY(cuLibraryUnload, (CUlibrary library), (library), after_unload(run()))

CUFAULT_ENTRY(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), (peer, flags),
              dispatch(entry, PeerAccess{peer}, run))
CUFAULT_ENTRY(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address), (handle, address),
              dispatch(entry, IpcExport{address}, run))
CUFAULT_ENTRY(cuMemPoolExportPointer, (CUmemPoolPtrExportData * handle, CUdeviceptr address),
              (handle, address), dispatch(entry, IpcExport{address}, run))
CUFAULT_ENTRY(cuMemPoolSetAccess,
              (CUmemoryPool pool, const CUmemAccessDesc* users, std::size_t count),
              (pool, users, count),
              dispatch(entry, PoolAccess{pool, {users, users != nullptr ? count : 0}}, run))

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): they are exported.
CUFAULT_OPAQUE_ENTRY(cuCtxCreate_v2, Init{})
CUFAULT_OPAQUE_ENTRY(cuCtxCreate_v3, Init{})
CUFAULT_OPAQUE_ENTRY(cuCtxCreate_v4, Init{})
CUFAULT_OPAQUE_ENTRY(cuGreenCtxCreate, Init{})
CUFAULT_OPAQUE_ENTRY(cuModuleLoad, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuModuleLoadData, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuModuleLoadDataEx, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuModuleLoadFatBinary, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuLibraryLoadData, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuLibraryLoadFromFile, ModuleLoad{})
CUFAULT_OPAQUE_ENTRY(cuIpcOpenMemHandle_v2, PeerAccess{})
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace cufault::shim
