#include <algorithm>

#include <cufault/errors/error_class.hpp>
#include <cufault/errors/error_table.hpp>

namespace cufault {
namespace {

constexpr auto transient = std::to_array<std::string_view>({
    "cudaErrorMemoryAllocation",
    "cudaErrorDevicesUnavailable",
    "cudaErrorDeviceAlreadyInUse",
    "cudaErrorNotReady",
    "cudaErrorMpsConnectionFailed",
    "cudaErrorMpsRpcFailure",
    "cudaErrorMpsServerNotReady",
    "cudaErrorMpsMaxClientsReached",
    "cudaErrorMpsMaxConnectionsReached",
    "cudaErrorTimeout",
    "cudaErrorFabricNotReady",
});

/// These end the process's use of CUDA, and neither a kernel nor the GPU is to blame.
constexpr auto sticky_without_fault = std::to_array<std::string_view>({
    "cudaErrorInitializationError",
    "cudaErrorMpsClientTerminated",
});

}  // namespace

ErrorClass classify_error(int code) {
  const ErrorFacts* const facts = find_error(code);
  if (facts == nullptr || facts->effect == ErrorEffect::kernel_fault ||
      std::ranges::count(sticky_without_fault, facts->name) != 0) {
    return ErrorClass::sticky;
  }
  if (facts->effect != ErrorEffect::passing) {
    return ErrorClass::hardware;
  }
  return std::ranges::count(transient, facts->name) != 0 ? ErrorClass::transient
                                                         : ErrorClass::mistake;
}

}  // namespace cufault
