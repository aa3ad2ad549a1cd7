#include <dlfcn.h>
#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <vector>

#include <cuda.h>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/fields.hpp>
#include <cufault/base/text.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/system/library.hpp>
#include <cufault/system/nvml.hpp>
#include <cufault/system/process.hpp>

#include "client.hpp"

// Loads one of NVIDIA's libraries and says what it finds, in the protocol's messages on the
// channel. It is installed with cufault, so the messages need no version.

namespace cufault::probe {
namespace {

using doctor::ComputeMode;

constexpr const char* library = "libcuda.so.1";

/// Writes at once, so that a crash in the next driver call does not lose the earlier messages.
void send_message(const Message& message) { write_all(channel_fd, encode(message)); }

void send(const char* kind, auto record) {
  FieldWriter writer(kind);
  list_fields(writer, record);
  write_all(channel_fd, writer.line());
}

/// The path by which the loader found the library that holds `function`.
std::string library_holding(const void* function) {
  Dl_info info{};
  return dladdr(function, &info) == 0 ? "" : info.dli_fname;
}

/// Ends the process without its exit handlers, in which a broken driver may hang.
[[noreturn]] void finish() {
  send_message({"end"});
  std::_Exit(exit_code::ok);
}

template <class... Arguments>
auto* required_function(const char* name) {
  auto* const function = find_function<CUresult(Arguments...)>(library, name);
  if (function == nullptr) {
    send_message(
        {"unloadable", {{"why", dlerror()}}});  // NOLINT(concurrency-mt-unsafe): glibc's is.
    finish();
  }
  return function;
}

template <class... Arguments>
CUresult attempt(const char* name, Arguments... arguments) {
  auto* const function = find_function<CUresult(Arguments...)>(library, name);
  return function == nullptr ? CUDA_ERROR_NOT_FOUND : function(arguments...);
}

template <class... Arguments>
void require(const char* name, Arguments... arguments) {
  if (const CUresult result = required_function<Arguments...>(name)(arguments...);
      result != CUDA_SUCCESS) {
    send_message({"error", {{"code", concat(result)}}});
    finish();
  }
}

int attribute(CUdevice_attribute which, CUdevice device) {
  int value = 0;
  require("cuDeviceGetAttribute", &value, which, device);
  return value;
}

ComputeMode compute_mode(CUdevice device) {
  switch (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device)) {
    case CU_COMPUTEMODE_EXCLUSIVE_PROCESS: return ComputeMode::exclusive;
    case CU_COMPUTEMODE_PROHIBITED: return ComputeMode::prohibited;
    default: return ComputeMode::shared;
  }
}

void describe_gpu(CUdevice device) {
  constexpr int max_length = 255;
  std::array<char, max_length + 1> name{};
  require("cuDeviceGetName", name.data(), max_length, device);
  const int capability = (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) * 10) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  // These three are optional, because a virtual GPU may not provide them.
  std::array<char, max_length + 1> pci{};
  attempt("cuDeviceGetPCIBusId", pci.data(), max_length, device);
  std::size_t memory = 0;
  attempt("cuDeviceTotalMem_v2", &memory, device);
  CUuuid uuid{};
  const bool has_uuid = attempt("cuDeviceGetUuid_v2", &uuid, device) == CUDA_SUCCESS;
  send("gpu", doctor::VisibleGpu{.name = name.data(),
                                 .capability = capability,
                                 .uuid = has_uuid ? uuid_text({uuid.bytes, sizeof uuid.bytes}) : "",
                                 .pci = pci.data(),
                                 .memory = memory,
                                 .mode = compute_mode(device)});
}

void describe_peers(const std::vector<CUdevice>& devices) {
  for (std::size_t from = 0; from < devices.size(); ++from) {
    for (std::size_t to = 0; to < devices.size(); ++to) {
      if (from == to) {
        continue;
      }
      int possible = 0;
      const bool known =
          attempt("cuDeviceCanAccessPeer", &possible, devices[from], devices[to]) == CUDA_SUCCESS;
      send("peer",
           doctor::PeerAccess{from, to, known ? std::optional(possible != 0) : std::nullopt});
    }
  }
}

void describe_driver() {
  const std::string path =
      library_holding(reinterpret_cast<const void*>(required_function<unsigned>("cuInit")));
  std::error_code unreadable;
  const std::string file = std::filesystem::canonical(path, unreadable);
  send_message({"library", {{"found_as", path}, {"file", unreadable ? path : file}}});
  if (int version = 0; attempt("cuDriverGetVersion", &version) == CUDA_SUCCESS) {
    send_message({"version", {{"cuda", concat(version)}}});
  }
  require("cuInit", 0U);
  int count = 0;
  require("cuDeviceGetCount", &count);
  std::vector<CUdevice> devices;
  for (int index = 0; index < count; ++index) {
    require("cuDeviceGet", &devices.emplace_back(), index);
    describe_gpu(devices.back());
  }
  describe_peers(devices);
}

void describe_runtimes() {
  send_message({"runtime", {{"source", "cufault"}, {"cuda", concat(CUDA_VERSION)}}});
  constexpr int newest_major = (CUDA_VERSION / 1000) + 2;
  for (int major = 11; major <= newest_major; ++major) {
    const std::string name = concat("libcudart.so.", major, major == 11 ? ".0" : "");
    auto* const get_version = find_function<int(int*)>(name.c_str(), "cudaRuntimeGetVersion");
    if (int version = 0; get_version != nullptr && get_version(&version) == 0) {
      send_message({"runtime",
                    {{"file", library_holding(reinterpret_cast<const void*>(get_version))},
                     {"cuda", concat(version)}}});
    }
  }
}

void describe_cards() {
  const int status = list_nvml_cards([](const NvmlCard& card) { send("card", card); });
  send_message({"nvml", {{"status", concat(status)}}});
}

}  // namespace
}  // namespace cufault::probe

int main(int argc, char** argv) {
  using namespace cufault::probe;
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const std::string_view question = argc == 2 ? argv[1] : "";
  if (question == "driver") {
    describe_driver();
  } else if (question == "runtimes") {
    describe_runtimes();
  } else if (question == "cards") {
    describe_cards();
  } else {
    std::fputs("This program is a part of cufault. Run: cufault doctor\n", stderr);
    return cufault::exit_code::usage;
  }
  finish();
}
