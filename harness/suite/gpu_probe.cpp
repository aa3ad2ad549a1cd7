#include "gpu_probe.hpp"

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include <cuda_runtime_api.h>

#include <cufault/core.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/library.hpp>
#include <cufault/system/mps.hpp>

#include "provenance.hpp"
#include "test_kernel.hpp"

namespace cufault::detail {
namespace {

/// The file, with links followed, that a function was loaded from.
std::string file_holding(const void* address) {
  Dl_info module{};
  std::error_code unreadable;
  return dladdr(address, &module) == 0
             ? ""
             : std::filesystem::canonical(module.dli_fname, unreadable).string();
}

/// Asks the driver itself: the runtime reports 0 for a driver that it has refused.
void describe_driver(GpuFacts& facts) {
  if (auto* const get_version = find_function<int(int*)>("libcuda.so.1", "cuDriverGetVersion")) {
    int version = 0;
    facts.driver_version = get_version(&version) == 0 ? version : 0;
    facts.libcuda = file_holding(reinterpret_cast<const void*>(get_version));
  }
}

std::optional<int> attribute(int number) {
  int value = 0;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): unknown numbers just fail.
  const cudaError_t error = cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(number), 0);
  cudaGetLastError();
  return error == cudaSuccess ? std::optional(value) : std::nullopt;
}

bool is_under_mps() {
  if (const auto enabled = attribute(mps_attribute)) {
    return *enabled != 0;
  }
  return finds_mps_daemon(own_environment());
}

std::string pci_address() {
  std::array<char, 32> address{};
  const cudaError_t error = cudaDeviceGetPCIBusId(address.data(), address.size(), 0);
  cudaGetLastError();
  return error == cudaSuccess ? address.data() : "";
}

void describe_device(GpuFacts& facts) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  facts.name = properties.name;
  facts.uuid = uuid_text({properties.uuid.bytes, sizeof properties.uuid.bytes});
  facts.pci = pci_address();
  facts.capability = (properties.major * 10) + properties.minor;
  facts.memory = properties.totalGlobalMem;
  facts.mps = is_under_mps();
  facts.exclusive = attribute(cudaDevAttrComputeMode) == cudaComputeModeExclusiveProcess;
  for (int number = 1; number < cudaDevAttrMax; ++number) {
    if (attribute(number).value_or(0) != 0) {
      facts.attributes.push_back(number);
    }
  }
}

}  // namespace

GpuFacts describe_gpu() {
  GpuFacts facts{.runtime_version = CUDART_VERSION,
                 .compiler = compiler_of_suite(),
                 .build = build_of_suite()};
  describe_driver(facts);
  try {
    check(cudaGetDeviceCount(&facts.device_count));
    check(facts.device_count > 0 ? cudaSuccess : cudaErrorNoDevice);
    describe_device(facts);
  } catch (const Error& error) {
    facts.error = static_cast<int>(error.code());
  }
  return facts;
}

GpuFacts check_gpu() {
  GpuFacts facts = describe_gpu();
  if (facts.error != 0) {
    return facts;
  }
  const TestKernelResult result = run_test_kernel();
  facts.error = result.error;
  facts.miscomputed = result.miscomputed;
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) == cudaSuccess) {
    facts.memory = free;
  }
  return facts;
}

}  // namespace cufault::detail
