#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/model/case_info.hpp>
#include <cufault/system/kernel.hpp>
#include <cufault/system/nvml.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/stop_flag.hpp>

// What `doctor` finds out about a machine, before any of it is judged. A CUDA version is a number
// as CUDA gives it, 13000 for 13.0, and 0 if it is not known.

namespace cufault::doctor {

enum class ComputeMode { shared, exclusive, prohibited };

constexpr auto names_of(ComputeMode /*tag*/) {
  return std::to_array<std::string_view>({"shared", "exclusive", "prohibited"});
}

struct VisibleGpu {
  std::string name{};
  int capability = 0;  ///< As 90 for 9.0.
  std::string uuid{};
  std::string pci{};  ///< As "0000:3B:00.0".
  std::uint64_t memory = 0;
  ComputeMode mode = ComputeMode::shared;

  bool operator==(const VisibleGpu&) const = default;
};

/// Whether kernels on the GPU `from` may use the memory of the GPU `to`.
struct PeerAccess {
  std::size_t from = 0;
  std::size_t to = 0;
  std::optional<bool> possible{};  ///< Empty if the query failed.

  bool operator==(const PeerAccess&) const = default;
};

/// How far a process gets with the driver.
enum class DriverState {
  missing,     ///< The loader finds no libcuda.so.1.
  unloadable,  ///< The library is damaged, or is not a driver.
  stub,
  no_device,
  failed,      ///< With `error`.
  unanswered,  ///< The process crashed or hung.
  ready,
};

constexpr auto names_of(DriverState /*tag*/) {
  return std::to_array<std::string_view>(
      {"missing", "unloadable", "stub", "no_device", "failed", "unanswered", "ready"});
}

/// What a new process with this one's environment gets from libcuda.so.1.
struct DriverView {
  std::optional<std::string> failure{};  ///< Why there are no GPUs to list, in a few words.
  int driver_version = 0;  ///< The newest supported CUDA, as 13000; 0 without a driver.
  std::vector<VisibleGpu> gpus{};
  std::vector<PeerAccess> peers{};
  DriverState state = DriverState::ready;
  int error = 0;
  std::string found_as{};  ///< The library's path as the loader found it.
  std::string libcuda{};   ///< That path with links resolved.

  bool operator==(const DriverView&) const = default;
};

/// Without persistence mode, a node of many GPUs takes tens of seconds to start them.
inline constexpr Seconds default_driver_timeout{60};

/// The driver that loads once the path entries that led to a bad libcuda are removed.
struct FallbackDriver {
  std::vector<std::string> removed_entries{};
  Variables changed{};  ///< The new LD_LIBRARY_PATH or LD_PRELOAD.
  DriverView driver{};
};

struct LoaderFacts {
  std::optional<FallbackDriver> fallback{};
  std::vector<std::string> shadowed{};  ///< The other libcuda.so.1 on LD_LIBRARY_PATH.
  std::string bare_stub{};  ///< The first libcuda.so on that path, if it is in a stubs folder.
};

struct NvmlFacts {
  int status = nvml_status::function_not_found;
  std::optional<std::string> failure{};  ///< Set if the probe crashed or hung.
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

/// The environment variable through which an nvcc was found, or `installed` for none.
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
  std::vector<int> capabilities{};  ///< The targets that it lists; may be empty.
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
  std::optional<std::string> unreadable{};  ///< The reason.
};

struct LoggedXid {
  int xid = 0;
  std::string pci{};
  Seconds age{};
  std::string detail{};  ///< What follows the number.
};

struct XidHistory {
  Seconds oldest_age{};  ///< The age of the log's oldest entry.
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
  std::optional<std::string> runtimes_failure{};  ///< Set if that probe crashed or hung.
  std::vector<Nvcc> nvccs{};                      ///< Sorted by source, then in PATH order.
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
