#include "gpu_probe.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/base/text.hpp>
#include <cufault/core.hpp>
#include <cufault/suite/detail/compiler.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/library.hpp>

#include "scramble_kernel.hpp"

namespace cufault::detail {
namespace {

std::array<int, 3>& nvcc_version() {
  static std::array<int, 3> version{};
  return version;
}

using Segment = ElfW(Phdr);

std::string build_id_in(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) {
    return std::min((size + alignment - 1) / alignment * alignment, notes.size());
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return hexadecimal(notes.substr(content, note.n_descsz));
    }
    notes.remove_prefix(aligned(content + note.n_descsz));
  }
  return "";
}

int take_build_id_if_ours(dl_phdr_info* module, std::size_t /*size*/, void* build_id) {
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  const ElfW(Addr) ours = reinterpret_cast<ElfW(Addr)>(&nvcc_version()) - module->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const Segment& segment) {
        return segment.p_type == PT_LOAD && ours - segment.p_vaddr < segment.p_memsz;
      })) {
    return 0;
  }
  for (const Segment& segment : segments) {
    if (segment.p_type == PT_NOTE) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      const auto* const notes = reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr);
      *static_cast<std::string*>(build_id) +=
          build_id_in({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
    }
  }
  return 1;
}

/// "nvcc 13.0.88", or empty if the suite has no CUDA source.
std::string compiler_of_suite() {
  const auto [major, minor, build] = nvcc_version();
  return major == 0 ? "" : concat("nvcc ", major, '.', minor, '.', build);
}

/// The linker's build ID of the program or shared library that holds the suite.
std::string build_of_suite() {
  std::string build_id;
  dl_iterate_phdr(take_build_id_if_ours, &build_id);
  return build_id;
}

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

TestKernelResult run_test_kernel() {
  constexpr unsigned threads = 32;
  try {
    const Stream stream;
    // Zeros first, so that what an earlier run left in the memory cannot pass for the answer.
    Buffer<unsigned> values(std::vector<unsigned>(threads), stream.get());
    launch_scramble(values.data(), threads, stream.get());
    check(cudaGetLastError());
    unsigned thread = 0;
    for (const unsigned value : values.to_host(stream.get())) {
      if (value != ++thread * scramble_factor) {
        return {.miscomputed = true};
      }
    }
    return {};
  } catch (const Error& error) {
    return {.error = static_cast<int>(error.code())};
  }
}

bool note_nvcc(int major, int minor, int build) noexcept {
  nvcc_version() = {major, minor, build};
  return true;
}

}  // namespace cufault::detail
