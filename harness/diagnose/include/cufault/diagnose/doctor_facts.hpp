#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/diagnose/driver_view.hpp>
#include <cufault/system/kernel.hpp>
#include <cufault/system/nvml.hpp>

// What `doctor` finds out about a machine, before any of it is judged. A CUDA version is a number
// as CUDA gives it, 13000 for 13.0, and 0 if it is not known.

namespace cufault::doctor {

/// What a process gets once the entries that led the loader to a bad libcuda are left out.
struct Detour {
  std::vector<std::string> left_out{};
  Variables changed{};  ///< LD_LIBRARY_PATH or LD_PRELOAD without them.
  DriverView driver{};
};

struct LoaderFacts {
  std::optional<Detour> detour{};
  std::vector<std::string> passed_over{};  ///< The other libcuda.so.1 on LD_LIBRARY_PATH.
  std::string bare_stub{};  ///< The first libcuda.so there, if it is in a folder of stubs.
};

struct NvmlFacts {
  int status = nvml_status::function_not_found;
  std::optional<std::string> failure{};  ///< How the process that asked it ended, if badly.
  std::vector<NvmlCard> cards{};
};

struct MpsFacts {
  std::string pipe{};
  bool pipe_is_named = false;  ///< By CUDA_MPS_PIPE_DIRECTORY.
  bool pipe_exists = false;
  bool daemon_seen = false;  ///< A container does not see the processes outside it.
};

enum class RuntimeSource { loader, python, nvcc, cufault };

constexpr auto names_of(RuntimeSource /*tag*/) {
  return std::to_array<std::string_view>({"loader", "python", "nvcc", "cufault"});
}

struct Runtime {
  RuntimeSource source = RuntimeSource::loader;
  int version = 0;
  std::string path{};

  bool operator==(const Runtime&) const = default;
};

/// The environment variable that leads to an nvcc, unless it is only installed.
enum class NvccSource { path, cudacxx, cuda_home, cuda_path, installed };

constexpr auto names_of(NvccSource /*tag*/) {
  return std::to_array<std::string_view>(
      {"PATH", "CUDACXX", "CUDA_HOME", "CUDA_PATH", "installed"});
}

struct Nvcc {
  NvccSource source = NvccSource::path;
  std::string path{};
  std::string file{};  ///< With links followed. Empty if there is no such program.
  int version = 0;
  std::vector<int> capabilities{};  ///< Those that it has machine code for, if it can list them.
};

/// An entry of a CMake cache that names an nvcc.
struct CachedNvcc {
  std::string entry{};
  std::string path{};
  std::string file{};          ///< With links followed. Empty if there is no such program.
  int configured_version = 0;  ///< What CMake found there when it first configured.
};

inline constexpr const char* cmake_cache_name = "CMakeCache.txt";

struct CmakeCache {
  std::filesystem::path folder{};
  std::vector<CachedNvcc> compilers{};
  std::optional<std::string> unreadable{};  ///< Why.
};

struct LoggedXid {
  int xid = 0;
  std::string pci{};
  Seconds age{};
};

struct XidHistory {
  Seconds reach{};  ///< The age of the log's oldest entry.
  bool from_boot = false;
  bool mentions_driver = false;
  std::vector<LoggedXid> xids{};
};

struct Facts {
  std::string host{};
  DriverView driver{};
  std::optional<KernelModule> kernel_module{};
  LoaderFacts loader{};
  NvmlFacts nvml{};
  std::optional<std::string> visible_devices{};  ///< CUDA_VISIBLE_DEVICES.
  MpsFacts mps{};
  std::vector<Runtime> runtimes{};
  std::vector<Nvcc> nvccs{};  ///< By source, and those of PATH in its order.
  std::vector<CmakeCache> caches{};
  std::optional<XidHistory> xids{};  ///< Nothing if the kernel log cannot be read.
};

/// The folders with a CMakeCache.txt in the usual places: `top` itself, and below it such as build,
/// build/PRESET, cmake-build-debug and out/build/PRESET.
std::vector<std::filesystem::path> find_build_folders(const std::filesystem::path& top);

/// Changes nothing. Whatever may crash or hang runs in a child process, for at most `timeout` each.
Facts gather(const Variables& environment, const std::vector<std::filesystem::path>& build_folders,
             Seconds timeout, const StopFlag& stop);

}  // namespace cufault::doctor
