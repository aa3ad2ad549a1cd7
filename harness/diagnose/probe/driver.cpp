#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <vector>

#include <cuda.h>

#include <cufault/base/text.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/system/library.hpp>

#include "answers.hpp"

namespace cufault::probe {
namespace {

constexpr const char* library = "libcuda.so.1";

class DriverFailure : public std::runtime_error {
 public:
  explicit DriverFailure(CUresult code) : std::runtime_error(concat(code)) {}
};

class LoaderFailure : public std::runtime_error {
 public:
  LoaderFailure() : std::runtime_error(dlerror()) {}  // NOLINT(concurrency-mt-unsafe): glibc's is.
};

template <class... Arguments>
CUresult attempt(const char* name, Arguments... arguments) {
  auto* const function = find_function<CUresult(Arguments...)>(library, name);
  return function == nullptr ? CUDA_ERROR_NOT_FOUND : function(arguments...);
}

template <class... Arguments>
void require(const char* name, Arguments... arguments) {
  auto* const function = find_function<CUresult(Arguments...)>(library, name);
  if (function == nullptr) {
    throw LoaderFailure();
  }
  if (const CUresult result = function(arguments...); result != CUDA_SUCCESS) {
    throw DriverFailure(result);
  }
}

int attribute(CUdevice_attribute which, CUdevice device) {
  int value = 0;
  require("cuDeviceGetAttribute", &value, which, device);
  return value;
}

const char* compute_mode(CUdevice device) {
  switch (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device)) {
    case CU_COMPUTEMODE_EXCLUSIVE_PROCESS: return "exclusive";
    case CU_COMPUTEMODE_PROHIBITED: return "prohibited";
    default: return "shared";
  }
}

void describe_gpu(CUdevice device) {
  constexpr int longest = 255;
  std::array<char, longest + 1> name{};
  require("cuDeviceGetName", name.data(), longest, device);
  const int capability = (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) * 10) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  // A GPU works without these, and a virtual one may not give them.
  std::array<char, longest + 1> pci{};
  attempt("cuDeviceGetPCIBusId", pci.data(), longest, device);
  std::size_t memory = 0;
  attempt("cuDeviceTotalMem_v2", &memory, device);
  CUuuid uuid{};
  const bool has_uuid = attempt("cuDeviceGetUuid_v2", &uuid, device) == CUDA_SUCCESS;
  say({"gpu",
       {{"name", name.data()},
        {"capability", concat(capability)},
        {"uuid", has_uuid ? uuid_text({uuid.bytes, sizeof uuid.bytes}) : ""},
        {"pci", pci.data()},
        {"memory", concat(memory)},
        {"mode", compute_mode(device)}}});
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
      say({"peer",
           {{"from", concat(from)},
            {"to", concat(to)},
            {"possible", known ? concat(possible) : ""}}});
    }
  }
}

void describe_library() {
  auto* const init = find_function<CUresult(unsigned)>(library, "cuInit");
  if (init == nullptr) {
    throw LoaderFailure();
  }
  const std::string path = library_holding(reinterpret_cast<const void*>(init));
  say({"library", {{"found_as", path}, {"file", real_file(path)}}});
  if (int version = 0; attempt("cuDriverGetVersion", &version) == CUDA_SUCCESS) {
    say({"version", {{"cuda", concat(version)}}});
  }
}

}  // namespace

void describe_driver() {
  try {
    describe_library();
    require("cuInit", 0U);
    int count = 0;
    require("cuDeviceGetCount", &count);
    std::vector<CUdevice> devices;
    for (int index = 0; index < count; ++index) {
      require("cuDeviceGet", &devices.emplace_back(), index);
      describe_gpu(devices.back());
    }
    describe_peers(devices);
  } catch (const LoaderFailure& failure) {
    say({"unloadable", {{"why", failure.what()}}});
  } catch (const DriverFailure& failure) {
    say({"error", {{"code", failure.what()}}});
  }
}

}  // namespace cufault::probe
