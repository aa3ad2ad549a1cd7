// The runtime links to nothing in the driver: it asks for each function by name and version.

#include <dlfcn.h>

#include <cufault/intercept/shim_plan.hpp>

#include "entry.hpp"

#undef cuGetProcAddress

namespace cufault::shim {
namespace {

/// The driver has chosen among a function's versions, and gives the address of an exported symbol.
/// If the shim has a symbol of that name, the program gets it instead.
CUresult look_up(void** function, const Run& run) {
  void* const shim = dlopen(shim_file::shim, RTLD_NOW | RTLD_NOLOAD);
  const CUresult result = run();
  Dl_info symbol{};
  if (result == CUDA_SUCCESS && *function != nullptr && dladdr(*function, &symbol) != 0 &&
      symbol.dli_saddr == *function) {
    if (void* const first_found = dlsym(shim, symbol.dli_sname)) {
      *function = first_found;
    }
  }
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuGetProcAddress, (const char* name, void** function, int version, cuuint64_t flags),
              (name, function, version, flags), look_up(function, run))
CUFAULT_ENTRY(cuGetProcAddress_v2,
              (const char* name, void** function, int version, cuuint64_t flags,
               CUdriverProcAddressQueryResult* status),
              (name, function, version, flags, status), look_up(function, run))

}  // namespace cufault::shim
